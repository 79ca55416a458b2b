#include "analysis/distribution.h"
#include "analysis/graph_builder.h"
#include "analysis/mpi_events.h"

#define MAX_EDGES (1u << 27)
/* A longer delay was no matter of routine. */
#define MAX_USUAL_NS 20000u

struct wait_loader {
	struct cw_sink sink;
	struct cw_graph_builder *builder;
};

void cw_graph_add_edge(struct cw_graph *graph, uint32_t from, uint32_t to, enum cw_edge_kind kind,
                       bool is_from_start)
{
	struct cw_node *node = &graph->nodes.items[to];

	graph->is_too_large |= graph->edges.count == MAX_EDGES;
	if (graph->is_too_large || from == to)
		return;
	cw_rows_push(&graph->edges, (struct cw_edge){ 0, from, node->edges, kind, is_from_start });
	node->edges = (uint32_t)graph->edges.count - 1;
}

const struct cw_operation *cw_queue_up_to(const struct cw_queue *queue, uint64_t correlation)
{
	size_t count = cw_vec_count_up_to(queue, correlation, correlation);

	return count ? &queue->items[count - 1] : NULL;
}

static uint64_t usual_ns(const struct cw_graph_builder *builder, uint32_t node,
                         const struct cw_edge *edge)
{
	/* The transfer, which is what the call that waited has left of its own. */
	if (edge->kind == CW_EDGE_MESSAGE)
		return builder->graph->nodes.items[node - 1].own_ns;
	/* Its work began before it returned. */
	if (edge->kind == CW_EDGE_LAUNCH && edge->is_from_start)
		return builder->graph->nodes.items[edge->from].own_ns;
	return builder->usual_ns[edge->kind];
}

/* The edge that would usually allow the latest start; NULL if there are none. */
static struct cw_edge *binding_edge(const struct cw_graph_builder *builder, uint32_t node,
                                    uint64_t *ready_ns)
{
	struct cw_edge *latest = NULL;

	*ready_ns = 0;
	cw_each_edge(edge, builder->graph, node) {
		uint64_t ns =
			cw_edge_origin_ns(builder->graph, edge) + usual_ns(builder, node, edge);

		if (ns >= *ready_ns) {
			*ready_ns = ns;
			latest = edge;
		}
	}
	return latest;
}

uint64_t cw_graph_ready_ns(const struct cw_graph_builder *builder, uint32_t node)
{
	uint64_t ready_ns;

	binding_edge(builder, node, &ready_ns);
	return ready_ns;
}

/* The median delay of each kind of edge, where no other edge came close to it. */
static void learn_usual_delays(struct cw_graph_builder *builder)
{
	static const enum cw_edge_kind kinds[] = { CW_EDGE_LAUNCH, CW_EDGE_QUEUE,
		                                   CW_EDGE_OTHER_QUEUE, CW_EDGE_HOST_WAIT };
	struct cw_distribution delays[CW_NR_EDGE_KINDS] = { 0 };
	const struct cw_graph *graph = builder->graph;

	for (uint32_t node = 1; node < graph->nodes.count; node++) {
		uint64_t ready_ns, start_ns = graph->nodes.items[node].start_ns;
		const struct cw_edge *latest = binding_edge(builder, node, &ready_ns);
		bool is_clear = latest && latest->kind != CW_EDGE_THREAD &&
		                start_ns < ready_ns + MAX_USUAL_NS;

		if (!is_clear)
			continue;
		cw_each_edge(edge, graph, node)
			is_clear &= edge == latest || edge->kind != CW_EDGE_LAUNCH ||
			            cw_edge_origin_ns(graph, edge) + MAX_USUAL_NS / 2 < ready_ns;
		if (is_clear)
			cw_distribution_add(&delays[latest->kind], cw_excess(start_ns, ready_ns));
	}
	for (size_t i = 0; i < CW_COUNT(kinds); i++)
		if (delays[kinds[i]].count)
			builder->usual_ns[kinds[i]] =
				cw_distribution_percentile(&delays[kinds[i]], 50);
	if (!delays[CW_EDGE_OTHER_QUEUE].count)
		builder->usual_ns[CW_EDGE_OTHER_QUEUE] = builder->usual_ns[CW_EDGE_QUEUE];
	builder->usual_ns[CW_EDGE_INFERRED] = builder->usual_ns[CW_EDGE_OTHER_QUEUE];
	for (size_t kind = 0; kind < CW_NR_EDGE_KINDS; kind++)
		cw_distribution_free(&delays[kind]);
}

static void set_lags(const struct cw_graph_builder *builder, uint32_t node)
{
	struct cw_graph *graph = builder->graph;
	uint64_t ready_ns;
	struct cw_edge *binding = binding_edge(builder, node, &ready_ns);

	cw_each_edge(edge, graph, node) {
		int64_t slack_ns = (int64_t)(graph->nodes.items[node].start_ns -
		                             cw_edge_origin_ns(graph, edge));

		edge->lag_ns = edge == binding
		                       ? slack_ns
		                       : CW_MIN(slack_ns, (int64_t)usual_ns(builder, node, edge));
	}
	if (!binding)
		return;

	struct cw_edge *first = &graph->edges.items[graph->nodes.items[node].edges];
	struct cw_edge was_first = *first, was_binding = *binding;

	was_binding.next = first->next;
	was_first.next = binding->next;
	*binding = was_first;
	*first = was_binding;
}

static void add_waits(struct cw_sink *sink, struct cw_wait *waits, size_t count)
{
	for (size_t i = 0; i < count; i++)
		cw_rows_push(&((struct wait_loader *)sink)->builder->waits, waits[i]);
}

static int compare_waits(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_wait *)left)->correlation,
	                ((const struct cw_wait *)right)->correlation);
}

static void add_operations(struct cw_graph_builder *builder)
{
	struct cw_graph *graph = builder->graph;

	cw_each_operation(operation, &graph->activity) {
		const struct cw_track *track = cw_operation_track(builder->activity, operation);

		if (operation->track != operation[-1].track)
			cw_vec_push(
				&builder->queues,
				(struct cw_queue){ operation, 0, track->process, track->device });
		cw_vec_last(&builder->queues)->count++;
		graph->nodes.items[cw_operation_node(graph, operation)] =
			(struct cw_node){ operation->start_ns,
			                  operation->end_ns - operation->start_ns,
			                  .is_used = true };
	}
	cw_vec_each(queue, &builder->queues)
		cw_map_put(&builder->queues_by_track, queue->items->track, (uintptr_t)queue);
}

int cw_graph_build(struct cw_graph *graph, const struct cw_selection *selection,
                   struct cw_error *error)
{
	struct cw_graph_builder builder = { graph, &graph->activity };
	struct wait_loader loader = { { .waits = add_waits }, &builder };

	*graph = (struct cw_graph){ .has_mpi = cw_trace_has_mpi(selection->trace) };

	int result = cw_activity_load(&graph->activity, selection, error);

	if (result)
		return result;
	cw_host_samples_load(&graph->samples, &graph->activity);
	cw_collectives_match(&graph->collectives, &graph->activity);
	cw_selection_read(selection, &(struct cw_sink *){ &loader.sink }, 1);
	cw_vec_sort(&builder.waits, compare_waits);
	graph->nr_waits = builder.waits.count;
	cw_rows_reset(&graph->nodes,
	              graph->activity.steps.count + graph->activity.operations.count);
	cw_rows_reset(&graph->edges, 1);
	add_operations(&builder);
	cw_graph_link_threads(&builder);
	cw_graph_link_host_waits(&builder);
	cw_graph_link_operations(&builder);
	learn_usual_delays(&builder);
	cw_graph_infer_links(&builder);
	cw_graph_link_collectives(graph);
	result = cw_graph_link_messages(&builder, error);
	for (uint32_t node = 1; node < graph->nodes.count; node++)
		set_lags(&builder, node);
	cw_vec_free(&builder.queues);
	cw_map_free(&builder.queues_by_track);
	cw_rows_free(&builder.waits);
	if (graph->is_too_large)
		return cw_fail(error,
		               "%s has over %u dependencies: choose a part with --from and --to",
		               selection->trace->path, MAX_EDGES);
	return result;
}

void cw_graph_free(struct cw_graph *graph)
{
	cw_activity_free(&graph->activity);
	cw_host_samples_free(&graph->samples);
	cw_collectives_free(&graph->collectives);
	cw_rows_free(&graph->nodes);
	cw_rows_free(&graph->edges);
}
