/*
 * --keep-last. Events and their stacks go into a series of segment files, of which the oldest are
 * deleted. The other definitions stay in the recorder's own file, which is rewritten now and then.
 */
#pragma once

#include "format/segments.h"
#include "recorder/recorder.h"

struct cw_closed_segment {
	uint32_t number;
	uint64_t size, closed_ns;
	uint64_t latest_ns; /* of the events in it and in all before it */
};

struct cw_flight {
	struct cw_recorder *recorder;
	struct cw_writer definitions, events;
	cw_buf history;                          /* the entries that `definitions` holds */
	uint64_t rewritten_size;                 /* of that file, when it last was */
	CW_VEC(struct cw_closed_segment) closed; /* oldest first */
	uint64_t dropped_until_ns;
	bool is_over_limit, must_tell;
	/* The open segment. */
	uint32_t number;
	uint64_t opened_ns, begins_ns, nr_bytes;
	cw_buf stacks, others; /* scratch */
};

/* Takes over the recorder's writer, if the options ask for it. */
void cw_flight_start(struct cw_recorder *recorder);
/* After a flush: drops what is too old, and begins a new segment if it is time. */
void cw_flight_advance(struct cw_recorder *recorder);
/* Whether events have been dropped that came after that time. */
bool cw_flight_has_dropped(const struct cw_recorder *recorder, uint64_t ns);
/* What begins and ends the open segment. */
void cw_flight_put_segment_entry(const struct cw_flight *flight, cw_buf *entries);
