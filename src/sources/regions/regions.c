/* The other side of causeway.h. */
#include "causeway/causeway.h"

#include "runtime/annotations.h"
#include "runtime/events.h"
#include "runtime/pacer.h"
#include "sources/events/events.h"

/* A range's lowest bits are its enum cw_open_span. */
#define RANGE_FLAG_BITS 2u

static void region_push(const char *name)
{
	cw_pace(mark, CW_CALLER);
	if (cw_unlikely(cw_runtime.no_regions))
		return;
	cw_span_enter(CW_CATEGORY_REGION, name);
	if (cw_unlikely(cw_runtime.totals_events))
		cw_events_region_begins();
}

static void region_pop(void)
{
	cw_pace(mark, CW_CALLER);
	if (cw_unlikely(cw_runtime.totals_events))
		cw_events_region_ends();
	if (cw_likely(!cw_runtime.no_regions))
		cw_span_leave();
}

static void region_push_with(const char *name, const struct cw_annotation *list, size_t count)
{
	struct cw_encoded_annotations annotations;

	cw_pace(mark, CW_CALLER);
	if (cw_runtime.no_regions)
		return;
	cw_annotations_encode(&annotations, list, count);
	cw_span_enter_annotated(CW_CATEGORY_REGION, name, annotations.bytes, annotations.size);
	cw_annotations_discard(&annotations);
	if (cw_runtime.totals_events)
		cw_events_region_begins();
}

static struct cw_lane *claim_lane(void)
{
	cw_pace(mark, CW_CALLER);
	return cw_runtime.no_regions ? NULL : cw_lane_claim();
}

static cw_range range_begin(const char *text, const struct cw_annotation *list, size_t count)
{
	static _Atomic uint64_t nr_ranges;
	struct cw_lane *lane = claim_lane();
	struct cw_record_range record = { 0 };
	struct cw_encoded_annotations annotations;

	if (!lane)
		return 0;
	record.id = ++nr_ranges << RANGE_FLAG_BITS |
	            cw_lane_admit(lane, CW_CATEGORY_REGION, text, &record.name);
	if (record.id & CW_SPAN_RECORDED) {
		cw_annotations_encode(&annotations, list, count);
		if (!cw_lane_put(lane,
		                 CW_DRAFT_WITH(CW_RECORD_RANGE_BEGIN, record, annotations.bytes,
		                               annotations.size),
		                 CW_ORDINARY))
			record.id ^= CW_SPAN_RECORDED;
		cw_annotations_discard(&annotations);
	}
	cw_lane_release(lane);
	return record.id;
}

static void range_end(cw_range range)
{
	struct cw_lane *lane = range & CW_SPAN_RECORDED ? claim_lane() : NULL;
	struct cw_record_range record = { .head.ticks = cw_ticks(), .id = range };

	if (lane) {
		/* Its beginning has paid for the room. */
		cw_lane_put(lane, CW_DRAFT(CW_RECORD_RANGE_END, record), CW_ESSENTIAL);
		cw_lane_release(lane);
	}
	if (range & CW_SPAN_CAPTURED && cw_runtime_ready())
		cw_gate_capture_end();
}

static void counter(const char *name, double value)
{
	cw_moment(name, CW_POINT_PROGRESS, &value);
}

static void progress(const char *name)
{
	cw_pace(mark, CW_CALLER);
	cw_moment(name, CW_POINT_PROGRESS, NULL);
}

static void latency_begin(const char *name)
{
	cw_pace(mark, CW_CALLER);
	cw_moment(name, CW_POINT_LATENCY_BEGIN, NULL);
}

static void latency_end(const char *name)
{
	cw_pace(mark, CW_CALLER);
	cw_moment(name, CW_POINT_LATENCY_END, NULL);
}

const struct cw_api cw_runtime_api = {
	.size = sizeof(struct cw_api),
	.region_push = region_push,
	.region_pop = region_pop,
	.region_push_with = region_push_with,
	.range_begin = range_begin,
	.range_end = range_end,
	.counter = counter,
	.progress = progress,
	.latency_begin = latency_begin,
	.latency_end = latency_end,
	.set_paused = cw_gate_set_paused,
	.set_thread_paused = cw_gate_set_thread_paused,
};
