/* Runs the graph again, with some things shorter. */
#pragma once

#include "analysis/graph.h"

#define CW_MAX_SPEEDUPS 64u

/* A region's speed-up takes in all that happens in it, and the GPU work that it launches. */
struct cw_speedup {
	const bool *names, *functions; /* by id; either may be NULL */
	double remaining;              /* the share of their time */
};

struct cw_replayed_node {
	int64_t start_ns, end_ns;
};

struct cw_replay {
	struct cw_graph *graph;
	cw_u32_rows order; /* each node after those that it depends on */
	CW_ROWS(struct cw_replayed_node) nodes;
	uint64_t first_ns, measured_ns;
	uint64_t tail_ns; /* from the last node's end to the run's */
	uint32_t last_node;

	/* Of the latest run. Each path and name has a bit for each speed-up that applies to it. */
	const struct cw_speedup *speedups;
	cw_u64_vec path_bits, name_bits;
};

void cw_replay_init(struct cw_replay *replay, struct cw_graph *graph);
void cw_replay_free(struct cw_replay *replay);
/* Returns the length of the run. */
uint64_t cw_replay_run(struct cw_replay *replay, const struct cw_speedup *speedups, size_t count);

/* A time for which the critical path stays on one thread or queue. */
struct cw_stretch {
	uint64_t start_ns, end_ns;
	uint32_t track;
};

struct cw_critical_path {
	CW_ROWS(struct cw_stretch) stretches; /* the latest first */
	cw_share_vec shares;
	uint64_t lag_ns[CW_NR_EDGE_KINDS]; /* between nodes */
	struct cw_map ns_by_path;          /* the innermost open span's, or the launch's */
};

/* Of the latest run. With the lags, it adds up to that run's length. */
void cw_replay_critical_path(struct cw_replay *replay, struct cw_critical_path *path);
void cw_critical_path_free(struct cw_critical_path *path);
