/*
 * What waited for what. A node is a thread's step or a GPU's operation, and starts when all that
 * it depends on allows. The edge that held it up keeps the measured delay, and the others get the
 * delay that is usual for their kind. So with nothing changed, a replay gives the measured times.
 */
#pragma once

#include "analysis/collectives.h"
#include "analysis/host_time.h"

enum cw_edge_kind {
	CW_EDGE_THREAD,  /* the step before */
	CW_EDGE_HANDOFF, /* a thread starts another's work, or waits for it */
	CW_EDGE_LAUNCH,
	CW_EDGE_QUEUE,       /* the operation before */
	CW_EDGE_OTHER_QUEUE, /* an event wait, or a barrier's dependency */
	CW_EDGE_INFERRED,    /* another queue's operation, at whose end this one could start */
	CW_EDGE_HOST_WAIT,
	CW_EDGE_COLLECTIVE,
	CW_EDGE_MESSAGE, /* from the start of an MPI call to the step after one that needed it */
	CW_NR_EDGE_KINDS,
};

struct cw_edge {
	int64_t lag_ns;
	uint32_t from;
	uint32_t next : 27; /* of the same node; 0 after the last */
	uint32_t kind : 4, is_from_start : 1;
};

/* One with no edges starts at its measured time. */
struct cw_node {
	uint64_t start_ns;
	uint64_t own_ns; /* its length, without the waiting in it */
	uint32_t edges;  /* the first is the one that held it up */
	bool is_used;
};

/* The nodes are the steps, then the operations, then those that join a collective's members. */
struct cw_graph {
	struct cw_activity activity;
	struct cw_host_samples samples;
	struct cw_collectives collectives;
	CW_ROWS(struct cw_node) nodes;
	CW_ROWS(struct cw_edge) edges;

	size_t nr_waits;         /* that the input states */
	size_t nr_blind_waits;   /* calls that make a queue wait, for which it states none */
	size_t nr_loose_threads; /* that call a GPU, and whose ties to others it does not give */
	uint64_t nr_unmatched_messages;
	bool has_mpi, is_too_large;
};

/* Free it even after a failure. */
int cw_graph_build(struct cw_graph *graph, const struct cw_selection *selection,
                   struct cw_error *error);
void cw_graph_free(struct cw_graph *graph);

static inline uint32_t cw_operation_node(const struct cw_graph *graph,
                                         const struct cw_operation *operation)
{
	return (uint32_t)(graph->activity.steps.count +
	                  (size_t)(operation - graph->activity.operations.items));
}

/* NULL unless the node is one. */
static inline const struct cw_operation *cw_node_operation(const struct cw_graph *graph,
                                                           uint32_t node)
{
	size_t index = node - graph->activity.steps.count;

	return index < graph->activity.operations.count ? &graph->activity.operations.items[index]
	                                                : NULL;
}

/* The measured time from which the edge's lag counts. */
static inline uint64_t cw_edge_origin_ns(const struct cw_graph *graph, const struct cw_edge *edge)
{
	const struct cw_node *from = &graph->nodes.items[edge->from];

	return from->start_ns + (edge->is_from_start ? 0 : from->own_ns);
}

#define cw_each_edge(edge, graph, node)                                                      \
	for (struct cw_edge *edge = &(graph)->edges.items[(graph)->nodes.items[node].edges]; \
	     edge != (graph)->edges.items; edge = &(graph)->edges.items[edge->next])
