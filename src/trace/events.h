/* The events that every input yields, in batches. Times are nanoseconds since the trace began. */
#pragma once

#include "base/slice.h"
#include "causeway/gpu.h"
#include "format/vocabulary.h"

/* A span on a thread, a range, or an operation on a device: its track says which. */
struct cw_span {
	uint64_t start_ns, end_ns;
	uint64_t parent_start_ns;
	uint32_t name, parent; /* the name of the span directly around it, or 0 */
	uint32_t track, depth;
	const uint8_t *annotations; /* a blob that lasts as long as the batch, or NULL */

	/* Of a GPU's operations and API calls; 0 elsewhere, and where unknown. */
	uint64_t correlation; /* ties a call to its operations, in one process. Later calls have
	                         more. */
	uint64_t bytes;
	uint32_t stack;                 /* that made the call */
	uint32_t shape : 28, flags : 4; /* enum cw_gpu_operation_flag */

	/* Only where the trace is a log: the operation's line, and its number in its queue. */
	uint32_t line, number;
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
	/* Of a note */
	uint32_t stack;
	const uint8_t *annotations;
};

/*
 * A call made its thread or a queue wait for earlier work. The queue waits from the operation
 * with that correlation, or the next one, on.
 */
struct cw_wait {
	uint64_t ns;
	uint64_t correlation; /* the call's */
	uint64_t up_to;       /* the correlation of the last call whose work is waited for */
	uint32_t track;       /* the thread or queue that waits */
	uint32_t device;      /* waited for; 0 for all that the process uses */
	uint32_t queue;       /* a track of that device; 0 for all */
};

/* A line that the program itself wrote to a log. The text lasts as long as the batch. */
struct cw_log_line {
	uint32_t number;
	struct cw_slice text;
};

/* Put first in the consumer's own struct. Batches come in no order. NULL skips that kind. */
struct cw_sink {
	void (*spans)(struct cw_sink *sink, struct cw_span *spans, size_t count);
	void (*samples)(struct cw_sink *sink, struct cw_sample *samples, size_t count);
	void (*counters)(struct cw_sink *sink, struct cw_counter_value *values, size_t count);
	void (*points)(struct cw_sink *sink, struct cw_point *points, size_t count);
	void (*waits)(struct cw_sink *sink, struct cw_wait *waits, size_t count);
	void (*lines)(struct cw_sink *sink, struct cw_log_line *lines, size_t count);
	bool wants_notes; /* among the points */
};

struct cw_annotation_view {
	struct cw_cursor key, text;
	enum cw_value_type type;
	int64_t integer;
	double real;
};

/* The blob may be NULL. Its length was checked when it was read. */
static inline struct cw_cursor cw_annotations_in(const uint8_t *blob)
{
	if (!blob)
		return cw_cursor_of(NULL, 0);

	struct cw_cursor length = { blob, blob + CW_VARINT_MAX_BYTES, false };
	uint64_t size = cw_read_varint(&length);

	return cw_cursor_of(length.at, size);
}

static inline struct cw_cursor cw_annotations_of(const struct cw_span *span)
{
	return cw_annotations_in(span->annotations);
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

/* 0 if the blob has no integer under that key. */
static inline int64_t cw_annotation_integer(const uint8_t *blob, const char *key)
{
	struct cw_annotation_view view;

	for (struct cw_cursor in = cw_annotations_in(blob); cw_annotation_next(&in, &view);)
		if (cw_cursor_left(&view.key) == strlen(key) &&
		    !memcmp(view.key.at, key, strlen(key)))
			return view.integer;
	return 0;
}
