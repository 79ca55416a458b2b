/* Gathers events into the entries of the next chunk. Times are nanoseconds since the run began. */
#pragma once

#include "recorder/writer.h"

struct cw_encoder;

/* What has been gathered for one entry of a track. Kept on a list until the next flush. */
struct cw_pending {
	void (*finish)(struct cw_pending *pending, struct cw_encoder *encoder);
	size_t place; /* in that list, plus 1; or 0 */
};

/* Events of many tracks in one entry, each timed from the one before. */
struct cw_series {
	cw_buf body;
	uint64_t last_ns, last_correlation;
};

struct cw_encoder {
	cw_buf entries, body;
	CW_VEC(struct cw_pending *) pending;
	struct cw_series counters, points, ranges, operations, waits, notes;
	size_t nr_bytes;    /* roughly */
	uint64_t nr_events; /* of those that the user asked for, in case the chunk is dropped */
	uint64_t latest_ns; /* when the latest of those ended, in this chunk or before */
};

void cw_encode_counter(struct cw_encoder *encoder, uint32_t track, uint64_t ns, double value);
/* A counter of our own, which does not count as an event. */
void cw_encode_metric(struct cw_encoder *encoder, uint32_t track, uint64_t ns, uint64_t value);
void cw_encode_point(struct cw_encoder *encoder, uint32_t track, uint64_t ns, uint32_t name,
                     enum cw_point_kind kind);
void cw_encode_note(struct cw_encoder *encoder, uint32_t track, uint64_t ns, uint32_t name,
                    uint32_t stack, const cw_buf *annotations);
/* A span that need not nest. */
void cw_encode_range(struct cw_encoder *encoder, uint32_t track, uint64_t start_ns, uint64_t end_ns,
                     uint32_t name, const cw_buf *annotations);

struct cw_encoded_operation {
	uint64_t start_ns, end_ns, correlation, bytes;
	uint32_t track, name, shape, flags;
};

void cw_encode_operation(struct cw_encoder *encoder, const struct cw_encoded_operation *operation);

struct cw_encoded_wait {
	uint64_t ns, correlation, up_to;
	uint32_t track;  /* the thread or queue that waits */
	uint32_t device; /* its number plus 1; 0 for all */
	uint32_t queue;  /* a track; 0 for all */
};

void cw_encode_wait(struct cw_encoder *encoder, const struct cw_encoded_wait *wait);

void cw_encoder_list(struct cw_encoder *encoder, struct cw_pending *pending,
                     void (*finish)(struct cw_pending *, struct cw_encoder *));
/* Before its memory is freed. */
void cw_encoder_unlist(struct cw_encoder *encoder, struct cw_pending *pending);
/* Writes a chunk. Returns the number of events that were lost instead. */
uint64_t cw_encoder_flush(struct cw_encoder *encoder, struct cw_writer *writer);

/* The samples of one track. All zeroes, with `track` set, is a new one. */
struct cw_sample_encoder {
	struct cw_pending pending;
	uint32_t track;
	cw_buf stacks, times;
	uint64_t last_us;
	int64_t last_gap_us;
};

void cw_encode_sample(struct cw_encoder *encoder, struct cw_sample_encoder *samples, uint64_t ns,
                      uint32_t stack, uint64_t weight);
