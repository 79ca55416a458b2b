/* Which of the host's calls, regions and stacks answer for a gap in a GPU's work. */
#pragma once

#include "analysis/gpu_gaps.h"

struct cw_blamer {
	const struct cw_activity *activity;
	bool *is_own_code; /* by name: a Python function outside PyTorch */
	struct cw_host_samples samples;
};

void cw_blamer_init(struct cw_blamer *blamer, const struct cw_activity *activity);
void cw_blamer_free(struct cw_blamer *blamer);

/* A key of 0 is left out. */
void cw_blame_add(struct cw_map *map, uint32_t key, uint64_t weight);
void cw_blame_call(const struct cw_blamer *blamer, struct cw_gap_total *total,
                   const struct cw_call *call, uint64_t ns);
/* All that the thread did in that time. */
void cw_blame_thread(const struct cw_blamer *blamer, struct cw_gap_total *total,
                     const struct cw_thread_steps *thread, struct cw_interval time);
