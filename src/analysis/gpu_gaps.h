/* The time in which GPUs ran no kernel, by the habit of the program that would have to change. */
#pragma once

#include "analysis/idle.h"

enum cw_gap_cause {
	CW_GAP_PAGEABLE_COPY,
	CW_GAP_BLOCKING_COPY,
	CW_GAP_OTHER_COPY,
	CW_GAP_SYNCHRONISATION, /* the host's work that it could have done instead of waiting */
	CW_GAP_TINY_KERNELS,
	CW_GAP_HOST,
	CW_GAP_WARM_UP,
	CW_GAP_UNKNOWN, /* the input has no launch calls */
	CW_NR_GAP_CAUSES,
};

struct cw_gap_total {
	uint64_t ns, count, longest_ns;
	uint64_t work_ns; /* of the tiny kernels */
	/* Weights by the name of what was responsible, of the span around it, and by its stack. */
	struct cw_map names, regions, stacks;
};

/* Times are summed over the devices. */
struct cw_gpu_gaps {
	struct cw_gap_total causes[CW_NR_GAP_CAUSES];
	struct cw_idle idle; /* only its devices' numbers, and its collectives */
	uint64_t span_ns;    /* from each device's first kernel to its last, and the copies around
	                        those */
	struct cw_interval window; /* from the first kernel of all to the last */
};

/* Free it even after a failure. */
int cw_gpu_gaps_compute(struct cw_gpu_gaps *gaps, const struct cw_selection *selection,
                        struct cw_error *error);
void cw_gpu_gaps_free(struct cw_gpu_gaps *gaps);
