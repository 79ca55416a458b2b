/*
 * What the threads did at the same time: ran, or slept on a lock or the GIL. It turns their time
 * into elapsed time, slice by slice. In a job that is the mean over the ranks.
 */
#pragma once

#include "analysis/profile.h"
#include "format/hindrances.h"

struct cw_sleep_total {
	uint64_t total_ns;   /* summed over the threads */
	uint64_t elapsed_ns; /* that they cost */
	uint64_t nr_threads;
	struct cw_map stacks; /* nanoseconds by stack */
};

struct cw_thread_time {
	uint64_t busy_ns;            /* in which some thread ran, or waited for a lock or the GIL */
	uint64_t parallel_ns;        /* in which several ran */
	double width;                /* how many those were */
	uint64_t serial_ns;          /* in which one ran alone for long */
	struct cw_map serial_stacks; /* periods by stack */
	/* The other waits are of main threads, and cost what no running thread covers. */
	struct cw_sleep_total sleeps[CW_NR_SLEEP_KINDS];
	struct cw_map work; /* periods by stack: the program's own work outside `ignored` */
};

struct cw_thread_time_request {
	const struct cw_profile *profile;
	const uint16_t *traits;
	struct cw_interval ignored; /* in which work is neither serial nor listed */
	uint32_t nr_cores;          /* 0 if unknown */
	bool finds_serial;
};

void cw_thread_time_compute(struct cw_thread_time *time,
                            const struct cw_thread_time_request *request);
void cw_thread_time_free(struct cw_thread_time *time);
