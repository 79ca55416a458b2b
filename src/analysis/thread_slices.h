/* Sorts samples and sleeps by thread and slice of time, for thread_time.c to weigh. */
#pragma once

#include "analysis/thread_time.h"

/* One thread in one slice of time. */
struct cw_thread_cell {
	uint32_t group, slice, track; /* the group is the rank plus 1 */
	uint64_t run_ns, work_ns, sleep_ns[CW_NR_SLEEP_KINDS];
};

/* One thread over the whole selection. */
struct cw_thread_total {
	uint64_t run_ns, sleep_ns[CW_NR_SLEEP_KINDS];
};

struct cw_thread_slices {
	struct cw_sink sink;
	const struct cw_thread_time_request *request;
	const struct cw_trace *trace;
	struct cw_thread_time *time;
	uint8_t *kinds; /* by name */
	uint64_t first_ns, slice_ns;
	CW_VEC(struct cw_thread_cell) cells;    /* by group, slice and track */
	CW_VEC(struct cw_thread_total) threads; /* by track */
	struct cw_map places, serial_cells;     /* both by track and slice */
};

/* Also gives `time` its work and its sleeps. False, and no reading, for one thread that never
 * slept. */
bool cw_thread_slices_read(struct cw_thread_slices *slices,
                           const struct cw_thread_time_request *request,
                           struct cw_thread_time *time);
/* Gives `time` the stacks that ran in `serial_cells`. */
void cw_thread_slices_read_serial(struct cw_thread_slices *slices);
void cw_thread_slices_free(struct cw_thread_slices *slices);
