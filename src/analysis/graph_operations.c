/* The edges to operations: from their calls, their queues, and other queues. */
#include "analysis/graph_builder.h"

/* An operation that starts this much later than its edges allow has waited for something else. */
#define UNEXPLAINED_NS 20000u
#define UNEXPLAINED_IN_GRAPH_NS 1000u

static void link_launch(struct cw_graph *graph, const struct cw_operation *operation)
{
	uint32_t step = graph->activity.calls.items[operation->call].step;
	const struct cw_node *call = &graph->nodes.items[step];

	if (step)
		cw_graph_add_edge(graph, step, cw_operation_node(graph, operation), CW_EDGE_LAUNCH,
		                  call->start_ns + call->own_ns > operation->start_ns);
}

/* A kernel may start in the tail of the one before. If it runs beside it, only their order counts.
 */
static void link_to_previous(struct cw_graph *graph, const struct cw_operation *operation)
{
	uint32_t node = cw_operation_node(graph, operation);
	const struct cw_node *previous = &graph->nodes.items[node - 1];

	cw_graph_add_edge(graph, node - 1, node, CW_EDGE_QUEUE,
	                  graph->nodes.items[node].start_ns <
	                          previous->start_ns + previous->own_ns / 4 * 3);
}

static void link_wait(struct cw_graph_builder *builder, const struct cw_wait *wait)
{
	const struct cw_queue *waiting = cw_map_get_pointer(&builder->queues_by_track, wait->track);
	size_t nr_before =
		waiting ? cw_vec_count_up_to(waiting, correlation, wait->correlation - 1) : 0;
	struct cw_graph *graph = builder->graph;

	if (!waiting || nr_before == waiting->count)
		return;

	const struct cw_operation *waiter = &waiting->items[nr_before];
	uint32_t node = cw_operation_node(graph, waiter);

	/* A barrier lasts as long as it waits, and does nothing else. */
	if (cw_operation_category(builder->activity, waiter) == CW_CATEGORY_BARRIER) {
		graph->nodes.items[node].start_ns = waiter->end_ns;
		graph->nodes.items[node].own_ns = 0;
	}
	cw_vec_each(queue, &builder->queues) {
		bool is_named = wait->queue
		                        ? wait->queue == queue->items->track
		                        : queue->process == waiting->process &&
		                                  (!wait->device || wait->device == queue->device);
		const struct cw_operation *last =
			is_named ? cw_queue_up_to(queue, wait->up_to) : NULL;

		if (last && last->end_ns <= graph->nodes.items[node].start_ns + CW_CLOCK_SLACK_NS &&
		    (queue != waiting || last < waiter))
			cw_graph_add_edge(graph, cw_operation_node(graph, last), node,
			                  queue == waiting ? CW_EDGE_QUEUE : CW_EDGE_OTHER_QUEUE,
			                  false);
	}
}

void cw_graph_link_operations(struct cw_graph_builder *builder)
{
	cw_vec_each(wait, &builder->waits)
		link_wait(builder, wait);
	cw_each_operation(operation, builder->activity) {
		link_launch(builder->graph, operation);
		if (operation->track == operation[-1].track)
			link_to_previous(builder->graph, operation);
	}
}

/* Of the process's other queues, the operation that ended last before this one started. */
static const struct cw_operation *last_to_end(const struct cw_graph_builder *builder,
                                              const struct cw_queue *own,
                                              const struct cw_operation *operation)
{
	const struct cw_operation *latest = NULL;

	cw_vec_each(queue, &builder->queues) {
		size_t nr_ended = queue != own && queue->process == own->process
		                          ? cw_vec_count_up_to(queue, end_ns, operation->start_ns)
		                          : 0;

		if (nr_ended && (!latest || queue->items[nr_ended - 1].end_ns > latest->end_ns))
			latest = &queue->items[nr_ended - 1];
	}
	return latest;
}

/*
 * No input states the edges inside a graph, the default stream's hold on the others, or a queue
 * waiting for a busy engine. Those show as an operation that starts late, just as another ends.
 */
void cw_graph_infer_links(struct cw_graph_builder *builder)
{
	struct cw_graph *graph = builder->graph;

	cw_vec_each(queue, &builder->queues) {
		cw_vec_each(operation, queue) {
			uint32_t node = cw_operation_node(graph, operation);
			uint64_t ready_ns = cw_graph_ready_ns(builder, node);
			uint64_t allowed_ns = operation->flags & CW_GPU_IN_GRAPH
			                              ? UNEXPLAINED_IN_GRAPH_NS
			                              : UNEXPLAINED_NS;
			/* With no call, the host may just have been late. */
			const struct cw_operation *cause =
				operation->call && operation->start_ns > ready_ns + allowed_ns
					? last_to_end(builder, queue, operation)
					: NULL;

			if (cause && cause->end_ns > ready_ns &&
			    cause->end_ns + UNEXPLAINED_NS > operation->start_ns)
				cw_graph_add_edge(graph, cw_operation_node(graph, cause), node,
				                  CW_EDGE_INFERRED, false);
		}
	}
}

static uint32_t add_node(struct cw_graph *graph, uint64_t start_ns, uint32_t edges)
{
	cw_rows_push(&graph->nodes, (struct cw_node){ start_ns, 0, edges, true });
	return (uint32_t)graph->nodes.count - 1;
}

/* A member's own node becomes the transfer, which starts once all have arrived. */
void cw_graph_link_collectives(struct cw_graph *graph)
{
	const struct cw_operation *operations = graph->activity.operations.items;

	cw_vec_each(collective, &graph->collectives.list) {
		const struct cw_operation *straggler = &operations[collective->straggler];
		uint64_t transfer_ns = straggler->end_ns - straggler->start_ns;
		uint32_t meeting = add_node(graph, straggler->start_ns, 0);

		for (uint32_t i = 0; i < collective->nr_members; i++) {
			const struct cw_operation *member =
				&operations[graph->collectives.members
			                            .items[collective->first_member + i]];
			uint32_t node = cw_operation_node(graph, member);
			uint32_t arrival =
				add_node(graph, member->start_ns, graph->nodes.items[node].edges);

			graph->nodes.items[node] = (struct cw_node){ member->end_ns - transfer_ns,
				                                     transfer_ns, .is_used = true };
			cw_graph_add_edge(graph, arrival, meeting, CW_EDGE_COLLECTIVE, false);
			cw_graph_add_edge(graph, meeting, node, CW_EDGE_COLLECTIVE, false);
		}
	}
}
