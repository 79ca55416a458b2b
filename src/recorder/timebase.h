/*
 * Turns the runtime's ticks into nanoseconds since the run began, by interpolating between
 * readings of both clocks. So it follows CLOCK_MONOTONIC's adjustments, and never runs backwards.
 */
#pragma once

#include "base/vec.h"

/* A straight stretch of the conversion. */
struct cw_time_segment {
	uint64_t start_ticks, length_ticks, start_ns;
	uint64_t ns_per_tick; /* with 32 fraction bits */
};

struct cw_time_pair {
	uint64_t ticks, ns;
};

struct cw_timebase {
	bool use_cpu_ticks;
	uint64_t origin_ns; /* on CLOCK_MONOTONIC */
	CW_VEC(struct cw_time_pair) pairs;
};

/* Whether the kernel trusts the CPU's counter. */
bool cw_timebase_can_use_cpu_ticks(void);
void cw_timebase_init(struct cw_timebase *timebase, bool use_cpu_ticks);
/* Covers all ticks up to now. */
void cw_timebase_extend(struct cw_timebase *timebase);
/* Ticks outside the run are moved to its nearer end. */
struct cw_time_segment cw_timebase_segment(const struct cw_timebase *timebase, uint64_t ticks);
uint64_t cw_timebase_ns(const struct cw_timebase *timebase, uint64_t ticks);
/* For a length of time. */
uint64_t cw_timebase_duration_ns(const struct cw_timebase *timebase, uint64_t ticks);
uint64_t cw_timebase_now(const struct cw_timebase *timebase);

CW_INLINE uint64_t cw_time_segment_ns(const struct cw_time_segment *segment, uint64_t ticks)
{
	return segment->start_ns +
	       (uint64_t)((cw_u128)(ticks - segment->start_ticks) * segment->ns_per_tick >> 32);
}
