/* The time of kernels, copies and memsets, by the regions and the code that launched them. */
#pragma once

#include "analysis/profile.h"
#include "analysis/tree.h"

struct cw_device_total {
	uint64_t nr_operations, total_ns;
};

/* All zeroes for an input with no GPU work. */
struct cw_gpu_time {
	uint64_t total_ns;
	CW_VEC(struct cw_device_total) devices; /* by id */
	cw_tree regions;                        /* a count is of operations */
	/*
	 * These have only stacks, weighed in nanoseconds. The second's are cut at the Python line,
	 * if there is one, since a framework's own frames tell its users little.
	 */
	struct cw_group stacks, launchers;
};

/* Free it even after a failure. */
int cw_gpu_time_compute(struct cw_gpu_time *time, const struct cw_selection *selection,
                        struct cw_error *error);
void cw_gpu_time_free(struct cw_gpu_time *time);
