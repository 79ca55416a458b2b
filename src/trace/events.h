/* The events that every input yields, in batches. Times are nanoseconds since the trace began. */
#pragma once

#include "format/vocabulary.h"

/* A span on a thread, a range, or an operation on a device: its track says which. */
struct cw_span {
	uint64_t start_ns, end_ns;
	uint64_t parent_start_ns;
	uint32_t name, parent; /* the name of the span directly around it, or 0 */
	uint32_t track, depth;
	const uint8_t *annotations; /* a blob that lasts as long as the batch, or NULL */
};

struct cw_sample {
	uint64_t ns;
	uint64_t weight; /* in periods */
	uint32_t track, stack;
};

struct cw_counter_value {
	uint64_t ns;
	double value;
	uint32_t track;
};

struct cw_point {
	uint64_t ns;
	uint32_t track, name, kind;
};

/* Put first in the consumer's own struct. Batches come in no order. NULL skips that kind. */
struct cw_sink {
	void (*spans)(struct cw_sink *sink, struct cw_span *spans, size_t count);
	void (*samples)(struct cw_sink *sink, struct cw_sample *samples, size_t count);
	void (*counters)(struct cw_sink *sink, struct cw_counter_value *values, size_t count);
	void (*points)(struct cw_sink *sink, struct cw_point *points, size_t count);
};

struct cw_annotation_view {
	struct cw_cursor key, text;
	enum cw_value_type type;
	int64_t integer;
	double real;
};

/* The blob's length was checked when it was read. */
static inline struct cw_cursor cw_annotations_of(const struct cw_span *span)
{
	if (!span->annotations)
		return cw_cursor_of(NULL, 0);

	struct cw_cursor length = { span->annotations, span->annotations + CW_VARINT_MAX_BYTES,
		                    false };
	uint64_t size = cw_read_varint(&length);

	return cw_cursor_of(length.at, size);
}

/* False after the last. Skips types that it does not know. */
static inline bool cw_annotation_next(struct cw_cursor *in, struct cw_annotation_view *view)
{
	while (cw_cursor_left(in)) {
		view->key = cw_read_blob(in);

		uint64_t type = cw_read_varint(in);
		struct cw_cursor value = view->text = cw_read_blob(in);

		view->type = (enum cw_value_type)type;
		view->integer = type == CW_VALUE_INTEGER ? cw_read_zigzag(&value) : 0;
		view->real = type == CW_VALUE_REAL ? cw_read_double(&value) : 0;
		if (!in->failed && type <= CW_VALUE_REAL)
			return true;
	}
	return false;
}
