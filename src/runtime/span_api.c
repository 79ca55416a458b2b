#include "runtime/values_in_place.h"

#include "runtime/annotations.h"
#include "runtime/call_stacks.h"
#include "runtime/events.h"
#include "runtime/modules.h"

#define MAX_EVENT_BYTES 256u

static uint32_t id_of(const struct cw_name *name)
{
	return name ? name->id : 0;
}

uint32_t cw_values_name(enum cw_category category, const char *text)
{
	struct cw_lane *lane = cw_lane_claim();
	uint32_t id = lane ? id_of(cw_lane_name(lane, category, text)) : 0;

	if (lane)
		cw_lane_release(lane);
	return id;
}

/* The frame goes into the text, so that the table of names tells sites apart. */
static CW_COLD uint32_t intern_site(enum cw_category category, const char *event, uint64_t frame)
{
	char text[CW_SITE_DIGITS + MAX_EVENT_BYTES + 1] = "";

	cw_modules_code_around(frame);
	cw_modules_resolve(&frame, 1);
	for (size_t i = CW_SITE_DIGITS; i--; frame >>= 4)
		text[i] = "0123456789abcdef"[frame & 15];
	memcpy(text + CW_SITE_DIGITS, event, strnlen(event, MAX_EVENT_BYTES));
	return id_of(cw_name_intern(category | CW_NAME_HAS_SITE, text));
}

static uint32_t site_name(enum cw_category category, const char *event, const void *return_address)
{
	struct cw_lane *lane = return_address ? cw_lane_claim() : NULL;

	if (!lane)
		return return_address ? 0 : cw_values_name(category, event);

	uint64_t hash = ((uintptr_t)event * 31 + (uintptr_t)return_address) * 0x9e3779b97f4a7c15u;
	struct cw_cached_site *slot = &lane->sites[hash >> 32 & (CW_COUNT(lane->sites) - 1)];
	uint32_t nr_unloads = (uint32_t)cw_modules_nr_unloads;

	if (cw_unlikely(slot->event != event || slot->address != return_address ||
	                slot->nr_unloads != nr_unloads))
		*slot = (struct cw_cached_site){ event, return_address, nr_unloads,
			                         intern_site(category, event,
			                                     (uintptr_t)return_address - 1) };

	uint32_t id = slot->id;

	cw_lane_release(lane);
	return id;
}

uint32_t cw_values_keys(const char *list)
{
	return cw_runtime.process ? id_of(cw_name_intern(CW_CATEGORY_REGION, list)) : 0;
}

static uint32_t keys(const char *list)
{
	return cw_runtime_ready() ? cw_values_keys(list) : 0;
}

static size_t bytes_of(const struct cw_values *values)
{
	return values && values->keys ? CW_MIN(values->count, CW_MAX_VALUES) * sizeof(int64_t) : 0;
}

#define DRAFT_WITH_VALUES(kind, record, values) \
	CW_DRAFT_WITH(kind, record, bytes_of(values) ? (values)->items : NULL, bytes_of(values))

/* Part of a span that is already written, so never dropped apart from it. */
static void add_to_innermost(const struct cw_draft *draft)
{
	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return;
	draft->head->ticks = lane->last_ticks;
	if (cw_lane_innermost_is_recorded(lane))
		cw_lane_put(lane, draft, CW_ESSENTIAL);
	cw_lane_release(lane);
}

void cw_values_attach(const struct cw_values *values)
{
	struct cw_record_id record = { .id = values->keys };

	add_to_innermost(DRAFT_WITH_VALUES(CW_RECORD_VALUES, record, values));
}

void cw_values_leave_slowly(const struct cw_values *values)
{
	if (bytes_of(values))
		cw_values_attach(values);
	cw_span_leave();
}

void cw_values_leave(const struct cw_values *values)
{
	if (bytes_of(values) && values->count <= CW_MAX_VALUES)
		cw_values_leave_in_place(values);
	else
		cw_values_leave_slowly(values);
}

static void enter(uint32_t name)
{
	cw_span_enter_by_id(name);
}

static void correlate(uint64_t correlation)
{
	struct cw_record_call record = { .correlation = correlation };

	add_to_innermost(CW_DRAFT(CW_RECORD_CALL, record));
}

void cw_values_note(uint32_t name, const struct cw_values *values, bool with_stack)
{
	struct cw_lane *lane = cw_gate_is_open() ? cw_lane_claim() : NULL;
	struct cw_record_note record = { .name = name, .keys = values ? values->keys : 0 };

	if (!lane)
		return;
	if (with_stack)
		record.stack_slot = cw_call_stack_slot(lane);
	if (name)
		cw_lane_put(lane, DRAFT_WITH_VALUES(CW_RECORD_NOTE, record, values), CW_ORDINARY);
	else
		cw_count_dropped(1);
	cw_lane_release(lane);
}

static void note(uint32_t name, const struct cw_values *values)
{
	cw_values_note(name, values, false);
}

/* The recorder applies pauses, by its start. */
static void range(uint32_t track, uint32_t name, uint64_t start_ns, uint64_t end_ns,
                  uint64_t correlation, const struct cw_values *values)
{
	struct cw_lane *lane = cw_runtime_ready() ? cw_lane_claim() : NULL;
	struct cw_record_finished_range record = { .start_ns = start_ns,
		                                   .end_ns = end_ns,
		                                   .correlation = correlation,
		                                   .track = track,
		                                   .name = name,
		                                   .keys = values ? values->keys : 0 };

	if (!lane)
		return;
	if (track && name)
		cw_lane_put(lane, DRAFT_WITH_VALUES(CW_RECORD_FINISHED_RANGE, record, values),
		            CW_ORDINARY);
	else
		cw_count_dropped(1);
	cw_lane_release(lane);
}

void cw_values_fact(const char *key, const char *text)
{
	struct cw_record_id record = { .id = cw_values_keys(key) };

	if (record.id)
		cw_define(CW_DRAFT_WITH(CW_RECORD_FACT, record, text,
		                        strnlen(text, CW_MAX_NAME_BYTES)));
}

static void fact(const char *key, const char *text)
{
	if (cw_runtime_ready())
		cw_values_fact(key, text ? text : "");
}

static void set_rank(int32_t rank)
{
	struct cw_record_id record = { .id = (uint32_t)rank };

	if (rank >= 0 && cw_runtime_ready())
		cw_define(CW_DRAFT(CW_RECORD_RANK, record));
}

static void annotate(const struct cw_annotation *list, size_t count)
{
	struct cw_encoded_annotations encoded;
	struct {
		struct cw_record head;
	} record = { 0 };

	cw_annotations_encode(&encoded, list, count);
	add_to_innermost(CW_DRAFT_WITH(CW_RECORD_ANNOTATE, record, encoded.bytes, encoded.size));
	cw_annotations_discard(&encoded);
}

const struct cw_span_api cw_span_api = {
	cw_values_name, site_name, keys, enter,    cw_values_leave, note,
	range,          correlate, fact, set_rank, annotate,
};
