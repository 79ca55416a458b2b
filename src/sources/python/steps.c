/*
 * Training steps, each from the end of one optimiser step to the end of the next. They cross the
 * program's own regions, so they are ranges; and what follows the last is no step, so each is
 * written only once it has ended.
 */
#include "runtime/annotations.h"
#include "runtime/events.h"
#include "sources/python/python.h"

/* Apart from those that cw_range_begin() gives. */
#define FIRST_RANGE_ID (UINT64_C(1) << 63)

static struct steps {
	uint32_t image, name;
	uint64_t number, start_ticks; /* of the one in progress; no ticks if it is not recorded */
	bool is_capturing;
} steps;

static void write_step(void)
{
	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return;
	if (!steps.name)
		steps.name = cw_name_define(CW_CATEGORY_REGION, CW_STEP_NAME);

	struct cw_record_range begin = { .head.ticks = steps.start_ticks,
		                         .id = FIRST_RANGE_ID + steps.number,
		                         .name = steps.name };
	struct cw_record_range end = { .id = begin.id };
	struct cw_annotation number = cw_integer(CW_STEP_NUMBER, (int64_t)steps.number);
	struct cw_encoded_annotations encoded;

	cw_annotations_encode(&encoded, &number, 1);
	if (cw_lane_put(lane,
	                CW_DRAFT_WITH(CW_RECORD_RANGE_BEGIN, begin, encoded.bytes, encoded.size),
	                CW_ORDINARY))
		cw_lane_put(lane, CW_DRAFT(CW_RECORD_RANGE_END, end), CW_ESSENTIAL);
	cw_annotations_discard(&encoded);
	cw_lane_release(lane);
}

static void advance(bool ends_step)
{
	const struct cw_run_settings *settings = cw_settings();
	/* A program that marks its own steps knows best. */
	bool is_wanted =
		!cw_runtime.no_regions && !cw_name_exists(CW_CATEGORY_REGION, CW_STEP_NAME);

	if (steps.image != cw_runtime.image)
		steps = (struct steps){ .image = cw_runtime.image, .number = 1 };
	if (is_wanted && ends_step && steps.start_ticks)
		write_step();
	steps.number += ends_step;

	bool captures = is_wanted && steps.number >= settings->capture_first &&
	                steps.number <= settings->capture_last &&
	                !strcmp(settings->capture_name, CW_STEP_NAME);

	if (captures != steps.is_capturing)
		cw_gate_set_capturing(steps.is_capturing = captures);
	steps.start_ticks = cw_gate_is_open() ? cw_ticks() : 0;
}

static void advance_alone(bool ends_step)
{
	/* Holds the image, so that a fork releases it. Steps that end at once count as one. */
	static _Atomic uint32_t busy;

	if (cw_runtime_ready() && atomic_exchange(&busy, cw_runtime.image) != cw_runtime.image) {
		advance(ends_step);
		busy = 0;
	}
}

void cw_python_begin_step(void)
{
	advance_alone(false);
}

void cw_python_next_step(void)
{
	advance_alone(true);
}
