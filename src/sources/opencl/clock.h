/*
 * Maps a device's clock onto CLOCK_MONOTONIC. OpenCL has no portable way to read both at once, but
 * every command bounds their offset: it was queued after its call began, and had ended when we
 * saw that it had. The map follows the greatest lower bound, which is the tighter one.
 */
#pragma once

#include "base/compiler.h"

struct cw_cl_times {
	uint64_t called_ns, returned_ns, seen_ns; /* by the host's clock */
	uint64_t queued_ns, start_ns, end_ns;     /* by the device's */
};

/* When the device's clock read `device_ns`, the host's was ahead by between `low` and `high`. */
struct cw_cl_offset {
	uint64_t device_ns;
	int64_t low_ns, high_ns;
};

/* All zeroes is one that knows nothing yet. */
struct cw_cl_clock {
	struct cw_cl_offset base; /* the map goes through its lower bound */
	double drift;
	uint64_t window_start_ns;
	struct cw_cl_offset best, anchor; /* the tightest of this window, and of an early one */
	uint64_t last_device_ns, last_host_ns; /* the latest end that has been mapped */
};

void cw_cl_clock_learn(struct cw_cl_clock *clock, const struct cw_cl_times *times);
/* The result lies between `called_ns` and `seen_ns`. Call it in order of start. */
void cw_cl_clock_map(struct cw_cl_clock *clock, const struct cw_cl_times *times, uint64_t *start_ns,
                     uint64_t *end_ns);
