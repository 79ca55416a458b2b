/* NCCL's and RCCL's kernels, matched across the GPUs that take part. */
#pragma once

#include "analysis/activity.h"

/*
 * The Nth kernel of a name and a process group on each device is one collective. They end
 * together, so the shortest is the last to come, and its length is the transfer's. That holds
 * even where the ranks' clocks differ.
 */
struct cw_collective {
	uint32_t first_member, nr_members;
	uint32_t straggler; /* an operation */
};

struct cw_collectives {
	CW_ROWS(struct cw_collective) list;
	cw_u32_rows members; /* operations */
	size_t nr_unmatched; /* kernels for which some device has no partner */
};

bool cw_is_communication(const struct cw_span_name *name);
void cw_collectives_match(struct cw_collectives *collectives, const struct cw_activity *activity);
void cw_collectives_free(struct cw_collectives *collectives);
