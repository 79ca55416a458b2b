/* The other side of causeway.h. */
#include "causeway/causeway.h"

#include "runtime/events.h"

/* Most annotations fit on the stack; the caller's may be small, so the rest get pages. */
#define SHORT_ANNOTATION_BYTES 256u
#define MAX_TEXT_BYTES 4096u
/* A range's lowest bits are its enum cw_open_span. */
#define RANGE_FLAG_BITS 2u

struct annotations {
	uint8_t *bytes;
	size_t size;
	uint8_t short_bytes[SHORT_ANNOTATION_BYTES];
};

static size_t text_bytes(const char *text)
{
	return text ? strnlen(text, MAX_TEXT_BYTES) : 0;
}

static size_t most_bytes(const struct cw_annotation *annotation)
{
	bool is_text = annotation->type == CW_ANNOTATION_TEXT;

	return 5 + text_bytes(annotation->key) +
	       (is_text ? text_bytes(annotation->value.text) : CW_VARINT_MAX_BYTES);
}

static uint8_t *put_blob(uint8_t *out, const void *data, size_t size)
{
	out = cw_varint_put(out, size);
	return size ? mempcpy(out, data, size) : out;
}

static uint8_t *put_annotation(uint8_t *out, const struct cw_annotation *annotation)
{
	uint8_t number[CW_VARINT_MAX_BYTES];

	out = put_blob(out, annotation->key, text_bytes(annotation->key));
	if (annotation->type == CW_ANNOTATION_TEXT) {
		*out++ = CW_VALUE_TEXT;
		return put_blob(out, annotation->value.text, text_bytes(annotation->value.text));
	}
	if (annotation->type == CW_ANNOTATION_REAL) {
		*out++ = CW_VALUE_REAL;
		return put_blob(out, &annotation->value.real, sizeof(double));
	}
	*out++ = CW_VALUE_INTEGER;
	return put_blob(
		out, number,
		(size_t)(cw_varint_put(number, cw_zigzag(annotation->value.integer)) - number));
}

static void encode(struct annotations *out, const struct cw_annotation *list, size_t count)
{
	static _Atomic bool warned;
	size_t size = 0, nr_kept = 0;

	while (list && nr_kept < count &&
	       size + most_bytes(&list[nr_kept]) <= CW_MAX_ANNOTATION_BYTES)
		size += most_bytes(&list[nr_kept++]);
	out->bytes = size > sizeof(out->short_bytes) ? cw_runtime_pages(CW_MAX_ANNOTATION_BYTES)
	                                             : out->short_bytes;
	out->size = 0;
	if (list && (nr_kept < count || !out->bytes) && cw_runtime_ready() &&
	    !atomic_exchange(&warned, true))
		cw_report_problem(false, "a region's annotations were cut at the limit of 16 KiB");
	for (size_t i = 0; out->bytes && i < nr_kept; i++)
		out->size = (size_t)(put_annotation(out->bytes + out->size, &list[i]) - out->bytes);
}

static void discard(struct annotations *annotations)
{
	if (annotations->bytes && annotations->bytes != annotations->short_bytes)
		cw_syscall(SYS_munmap, annotations->bytes, CW_MAX_ANNOTATION_BYTES);
}

static void region_push(const char *name)
{
	if (cw_likely(!cw_runtime.no_regions))
		cw_span_enter(CW_CATEGORY_REGION, name);
}

static void region_pop(void)
{
	if (cw_likely(!cw_runtime.no_regions))
		cw_span_leave();
}

static void region_push_with(const char *name, const struct cw_annotation *list, size_t count)
{
	struct annotations annotations;

	if (cw_runtime.no_regions)
		return;
	encode(&annotations, list, count);
	cw_span_enter_annotated(CW_CATEGORY_REGION, name, annotations.bytes, annotations.size);
	discard(&annotations);
}

static struct cw_lane *claim_lane(void)
{
	return cw_runtime.no_regions ? NULL : cw_lane_claim();
}

static cw_range range_begin(const char *text, const struct cw_annotation *list, size_t count)
{
	static _Atomic uint64_t nr_ranges;
	struct cw_lane *lane = claim_lane();
	struct cw_record_range record = { 0 };
	struct annotations annotations;

	if (!lane)
		return 0;
	record.id = ++nr_ranges << RANGE_FLAG_BITS |
	            cw_lane_admit(lane, CW_CATEGORY_REGION, text, &record.name);
	if (record.id & CW_SPAN_RECORDED) {
		encode(&annotations, list, count);
		if (!cw_lane_put(lane,
		                 CW_DRAFT_WITH(CW_RECORD_RANGE_BEGIN, record, annotations.bytes,
		                               annotations.size),
		                 CW_ORDINARY))
			record.id ^= CW_SPAN_RECORDED;
		discard(&annotations);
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
	cw_moment(name, CW_POINT_PROGRESS, NULL);
}

static void latency_begin(const char *name)
{
	cw_moment(name, CW_POINT_LATENCY_BEGIN, NULL);
}

static void latency_end(const char *name)
{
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
