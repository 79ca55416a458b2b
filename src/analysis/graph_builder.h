/* Shared by the files that find the graph's edges. */
#pragma once

#include "analysis/graph.h"

/* The operations of one track. */
struct cw_queue {
	const struct cw_operation *items;
	size_t count;
	uint32_t process, device;
};

struct cw_graph_builder {
	struct cw_graph *graph;
	const struct cw_activity *activity;
	CW_VEC(struct cw_queue) queues;
	struct cw_map queues_by_track;
	CW_ROWS(struct cw_wait) waits; /* by correlation */
	/* The usual delay of each kind of edge. */
	uint64_t usual_ns[CW_NR_EDGE_KINDS];
};

void cw_graph_add_edge(struct cw_graph *graph, uint32_t from, uint32_t to, enum cw_edge_kind kind,
                       bool is_from_start);
/* The last operation whose call was no later than that one; or NULL. */
const struct cw_operation *cw_queue_up_to(const struct cw_queue *queue, uint64_t correlation);
/* The earliest that the node's edges would usually let it start; 0 if it has none. */
uint64_t cw_graph_ready_ns(const struct cw_graph_builder *builder, uint32_t node);

/* In this order, each building on the last. */
void cw_graph_link_threads(struct cw_graph_builder *builder);
void cw_graph_link_host_waits(struct cw_graph_builder *builder);
void cw_graph_link_operations(struct cw_graph_builder *builder);
/* Once the usual delays are known. */
void cw_graph_infer_links(struct cw_graph_builder *builder);
void cw_graph_link_collectives(struct cw_graph *graph);
int cw_graph_link_messages(struct cw_graph_builder *builder, struct cw_error *error);

/* How far times may disagree with a wait, in other tools' traces, before we doubt the wait. */
#define CW_CLOCK_SLACK_NS 20000u
