/* Call trees as timemory keeps them: in order of first call, with statistics at each node. */
#pragma once

#include "outputs/view.h"

/* Of nanoseconds. All zeroes is an empty one. */
struct cw_laps {
	uint64_t count;
	double sum, min, max, squares;
};

struct cw_call_node {
	const char *name;
	uint32_t depth; /* from 1 */
	uint32_t parent, first_child, last_child, next;
	struct cw_laps inclusive, exclusive;
};

/* Node 0 is the root, and is no call. All zeroes is an empty one. */
struct cw_call_graph {
	CW_VEC(struct cw_call_node) nodes;
	struct cw_map ids;
	struct cw_intern names;
};

enum cw_graph_kind {
	CW_GRAPH_CALLS,
	CW_GRAPH_WALL_SAMPLES,
	CW_GRAPH_CPU_SAMPLES,
	CW_NR_GRAPH_KINDS
};

struct cw_thread_graphs {
	struct cw_call_graph graphs[CW_NR_GRAPH_KINDS];
};

/* A rank, or a process that has none. */
struct cw_unit {
	int32_t pid, rank;
	bool has_events; /* besides a root */
	CW_VEC(struct cw_thread_graphs) threads;
};

typedef CW_VEC(struct cw_unit) cw_unit_vec;

int cw_units_compute(cw_unit_vec *units, const struct cw_view *view, bool wants_calls,
                     struct cw_error *error);
void cw_units_free(cw_unit_vec *units);
void cw_call_graph_merge(struct cw_call_graph *into, const struct cw_call_graph *from);
/* The node after `id`, parents first; 0 after the last. Begin with 0. */
uint32_t cw_call_graph_next(const struct cw_call_graph *graph, uint32_t id);
void cw_call_graph_free(struct cw_call_graph *graph);
