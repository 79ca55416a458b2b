/* The edges from MPI calls to those that needed them. */
#include "analysis/graph_builder.h"
#include "analysis/mpi_match.h"

struct linker {
	struct cw_mpi_visitor visitor;
	struct cw_graph_builder *builder;
	struct cw_map threads; /* by track */
};

static uint32_t step_at(const struct linker *linker, uint32_t track, uint64_t ns)
{
	const struct cw_thread_steps *thread = cw_map_get_pointer(&linker->threads, track);
	const struct cw_graph *graph = linker->builder->graph;
	uint32_t step = thread ? cw_activity_step_at(&graph->activity, thread, ns) : 0;

	return graph->nodes.items[step].is_used && graph->nodes.items[step].start_ns == ns ? step
	                                                                                   : 0;
}

/* What is left of the call once the cause has begun is the transfer, and is all its own time. */
static void add_wait(const struct linker *linker, uint32_t cause, const struct cw_mpi_event *waiter)
{
	struct cw_graph *graph = linker->builder->graph;
	uint32_t after = waiter->end_ns > waiter->start_ns
	                         ? step_at(linker, waiter->track, waiter->end_ns)
	                         : 0;

	if (!cause || !after)
		return;

	struct cw_node *call = &graph->nodes.items[after - 1];

	call->own_ns =
		CW_MIN(call->own_ns, cw_excess(waiter->end_ns, graph->nodes.items[cause].start_ns));
	cw_graph_add_edge(graph, cause, after, CW_EDGE_MESSAGE, true);
}

static void link_need(struct cw_mpi_visitor *visitor, const struct cw_mpi_event *waiter,
                      const struct cw_mpi_event *cause, enum cw_mpi_wait_kind kind)
{
	const struct linker *linker = (struct linker *)visitor;

	add_wait(linker, step_at(linker, cause->track, cause->start_ns), waiter);
}

/* Where all waited for all, a node joins them: who comes last may change in a replay. */
static bool link_collective(struct cw_mpi_visitor *visitor, const struct cw_mpi_member *members,
                            size_t count)
{
	const struct linker *linker = (struct linker *)visitor;
	struct cw_graph *graph = linker->builder->graph;
	const struct cw_mpi_event *last = members[count - 1].arrival;
	const char *name = graph->activity.trace->names.items[last->name].text;
	uint32_t join = (uint32_t)graph->nodes.count;

	if (last->has_root || strcasestr(name, "scan") || strcasestr(name, "neighbor"))
		return false;
	for (size_t i = 0; i < count; i++)
		if (members[i].departure &&
		    members[i].departure->end_ns + CW_MPI_SLACK_NS < last->start_ns)
			return false;
	cw_rows_push(&graph->nodes, (struct cw_node){ last->start_ns, .is_used = true });
	for (const struct cw_mpi_member *member = members; member < members + count; member++) {
		uint32_t arrival =
			step_at(linker, member->arrival->track, member->arrival->start_ns);

		if (arrival)
			cw_graph_add_edge(graph, arrival, join, CW_EDGE_COLLECTIVE, true);
		if (member->departure)
			add_wait(linker, join, member->departure);
	}
	return true;
}

int cw_graph_link_messages(struct cw_graph_builder *builder, struct cw_error *error)
{
	struct linker linker = { { .collective = link_collective, .need = link_need }, builder };
	struct cw_graph *graph = builder->graph;

	if (!graph->has_mpi)
		return 0;
	cw_vec_each(thread, &builder->activity->threads)
		cw_map_put(&linker.threads, thread->track, (uintptr_t)thread);

	int result = cw_mpi_match(builder->activity->selection, &linker.visitor, error);

	graph->nr_unmatched_messages = linker.visitor.nr_unmatched;
	cw_map_free(&linker.threads);
	return result;
}
