/*
 * How much of each step a speed-up of sampled functions takes away. A long step has samples enough
 * of its own. Short ones pool theirs with others that have the same spans open and the same next.
 */
#pragma once

#include "analysis/replay.h"

struct cw_function_shares {
	const struct cw_graph *graph;
	struct cw_map saved_ns, total_ns; /* by pool */
};

void cw_function_shares_find(struct cw_function_shares *shares, struct cw_graph *graph,
                             const struct cw_speedup *speedups, size_t count);
/* The share of the node's time that is left. */
double cw_function_shares_remaining(const struct cw_function_shares *shares, uint32_t node);
void cw_function_shares_free(struct cw_function_shares *shares);
