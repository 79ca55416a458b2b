/* The order of each thread's steps, and the hand-offs between threads. */
#include "analysis/graph_builder.h"

/* A step of this many sampling periods, with under this share of them sampled, is a wait. */
#define MIN_BLOCKED_PERIODS 10u
#define MAX_BLOCKED_SHARE 5u

static uint32_t process_of(const struct cw_activity *activity, const struct cw_thread_steps *thread)
{
	return activity->trace->tracks.items[thread->track].process;
}

/* Other threads, such as one that logs, would only hold the run to its measured length. */
static bool matters(const struct cw_graph_builder *builder, const struct cw_thread_steps *thread)
{
	if ((!builder->queues.count && !builder->graph->has_mpi) || thread->makes_calls ||
	    thread->calls_mpi || thread->is_delegate)
		return true;
	cw_vec_each(queue, &builder->queues)
		if (thread->is_main && queue->process == process_of(builder->activity, thread))
			return true;
	return false;
}

static void add_steps(struct cw_graph *graph, const struct cw_thread_steps *thread)
{
	const struct cw_step *steps = graph->activity.steps.items;

	for (uint32_t id = thread->first; id <= thread->last; id++) {
		graph->nodes.items[id] = (struct cw_node){
			steps[id].start_ns,
			id < thread->last ? steps[id + 1].start_ns - steps[id].start_ns : 0,
			.is_used = true
		};
		if (id > thread->first)
			cw_graph_add_edge(graph, id - 1, id, CW_EDGE_THREAD, false);
	}
}

/* Each burst of a delegate's work lies within one step of the main thread, which waits for it. */
static void link_delegate(struct cw_graph *graph, const struct cw_thread_steps *main_thread,
                          const struct cw_thread_steps *delegate)
{
	const struct cw_activity *activity = &graph->activity;
	struct cw_node *nodes = graph->nodes.items;

	for (uint32_t first = delegate->first, last; first < delegate->last; first = last + 1) {
		uint32_t waiter = cw_activity_step_at(activity, main_thread, nodes[first].start_ns);

		last = first;
		if (waiter == main_thread->last || nodes[waiter].start_ns > nodes[first].start_ns)
			continue;
		last = CW_MAX(first,
		              cw_activity_step_at(activity, delegate, nodes[waiter + 1].start_ns));
		if (last == first || activity->steps.items[last].path ||
		    activity->steps.items[last].call)
			continue;
		nodes[waiter].own_ns = CW_MIN(nodes[waiter].own_ns,
		                              nodes[first].start_ns - nodes[waiter].start_ns);
		nodes[last].own_ns = 0;
		cw_graph_add_edge(graph, waiter, first, CW_EDGE_HANDOFF, false);
		cw_graph_add_edge(graph, last, waiter + 1, CW_EDGE_HANDOFF, true);
	}
}

static uint64_t running_ns(const struct cw_graph *graph, uint32_t step)
{
	const struct cw_trace *trace = graph->activity.trace;
	const struct cw_host_sample *end = cw_host_samples_of(&graph->samples, step + 1);
	uint64_t weight = 0;

	for (const struct cw_host_sample *at = cw_host_samples_of(&graph->samples, step); at < end;
	     at++)
		if (cw_stack_function(trace, at->stack)->marker != CW_MARKER_BLOCKED)
			weight += at->weight;
	return weight * trace->sampling.period_ns;
}

/* It begins when the main thread has got that far. If that sleeps through its end, it joins it. */
static void link_worker(struct cw_graph *graph, const struct cw_thread_steps *main_thread,
                        const struct cw_thread_steps *worker)
{
	const struct cw_activity *activity = &graph->activity;
	uint64_t period_ns = activity->trace->sampling.period_ns;
	struct cw_node *nodes = graph->nodes.items;
	uint32_t starter =
		cw_activity_step_at(activity, main_thread, nodes[worker->first].start_ns);
	uint32_t joiner = cw_activity_step_at(activity, main_thread, nodes[worker->last].start_ns);

	if (nodes[starter].start_ns <= nodes[worker->first].start_ns)
		cw_graph_add_edge(graph, starter, worker->first, CW_EDGE_HANDOFF, true);
	if (joiner == main_thread->last || !period_ns ||
	    nodes[joiner].start_ns > nodes[worker->last].start_ns)
		return;

	uint64_t length_ns = nodes[joiner + 1].start_ns - nodes[joiner].start_ns;
	uint64_t own_ns = running_ns(graph, joiner);

	if (length_ns >= MIN_BLOCKED_PERIODS * period_ns &&
	    own_ns < length_ns / MAX_BLOCKED_SHARE) {
		nodes[joiner].own_ns = own_ns;
		cw_graph_add_edge(graph, worker->last, joiner + 1, CW_EDGE_HANDOFF, false);
	}
}

void cw_graph_link_threads(struct cw_graph_builder *builder)
{
	const struct cw_activity *activity = builder->activity;
	struct cw_graph *graph = builder->graph;

	cw_vec_each(thread, &activity->threads)
		if (matters(builder, thread))
			add_steps(graph, thread);
	cw_vec_each(thread, &activity->threads) {
		const struct cw_thread_steps *main_thread =
			thread->is_main || !graph->nodes.items[thread->first].is_used
				? NULL
				: cw_activity_main_thread(activity, process_of(activity, thread));

		if (!main_thread || !graph->nodes.items[main_thread->first].is_used)
			continue;
		(thread->is_delegate ? link_delegate : link_worker)(graph, main_thread, thread);
		graph->nr_loose_threads += !thread->is_delegate;
	}
}
