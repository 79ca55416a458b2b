/* The edges from operations to the calls that waited for them. */
#include "analysis/distribution.h"
#include "analysis/graph_builder.h"

/* With this many operations ahead of it, a launch may be waiting for room in the queue. */
#define FULL_QUEUE 256u
/* How far a GPU's clock may be ahead of the host's, where it is certain that a call waited. */
#define CERTAIN_SLACK_NS 1000000u
/* A call that need not wait takes no longer. */
#define MAX_OWN_NS 20000u

/* What the end of a call waits for is an edge to the step after it. */
static void add_wait(struct cw_graph *graph, const struct cw_call *call,
                     const struct cw_operation *operation, uint64_t slack_ns)
{
	if (operation && call->step && operation->end_ns <= call->end_ns + slack_ns)
		cw_graph_add_edge(graph, cw_operation_node(graph, operation), call->step + 1,
		                  CW_EDGE_HOST_WAIT, false);
}

/* A copy that ends in its call has blocked it. So may the work far ahead of a launch. */
static void link_own_work(struct cw_graph *graph, const struct cw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++) {
		const struct cw_operation *operation = &queue->items[i];
		const struct cw_call *call = &graph->activity.calls.items[operation->call];

		if (cw_operation_category(&graph->activity, operation) == CW_CATEGORY_COPY &&
		    operation->end_ns <= call->end_ns) {
			add_wait(graph, call, operation, 0);
		} else if (i >= FULL_QUEUE && operation->call != operation[-1].call &&
		           queue->items[i - FULL_QUEUE].end_ns > call->start_ns) {
			size_t nr_ended = cw_vec_count_up_to(queue, end_ns, call->end_ns);

			if (nr_ended && nr_ended <= i &&
			    queue->items[nr_ended - 1].end_ns > call->start_ns)
				add_wait(graph, call, &queue->items[nr_ended - 1], 0);
		}
	}
}

/*
 * With no `wait`, the call is taken to have waited for each queue that was empty when it returned.
 * So it is for a graph's work in any case, which runs on queues other than the one that is named.
 */
static void link_call(struct cw_graph_builder *builder, const struct cw_call_link *link,
                      const struct cw_wait *wait)
{
	const struct cw_call *call = &builder->activity->calls.items[link->call];
	bool waits_for_device =
		strstr(builder->activity->trace->names.items[call->name].text, "DeviceSynchronize");

	cw_vec_each(queue, &builder->queues) {
		if (queue->process != link->process)
			continue;

		const struct cw_operation *last =
			cw_queue_up_to(queue, wait ? wait->up_to : link->correlation);
		bool is_named =
			wait && (wait->queue ? wait->queue == queue->items->track
		                             : !wait->device || wait->device == queue->device);

		if (is_named || (!wait && (waits_for_device || builder->queues.count == 1)))
			add_wait(builder->graph, call, last, CERTAIN_SLACK_NS);
		else if (!wait || (last && last->flags & CW_GPU_IN_GRAPH))
			add_wait(builder->graph, call, last, wait ? 0 : CW_CLOCK_SLACK_NS);
	}
}

static void link_waits_of_call(struct cw_graph_builder *builder, const struct cw_call_link *link)
{
	const struct cw_trace *trace = builder->activity->trace;
	const struct cw_span_name *name =
		&trace->names.items[builder->activity->calls.items[link->call].name];
	size_t end = cw_vec_count_up_to(&builder->waits, correlation, link->correlation);
	bool has_waits = false;

	for (; end && builder->waits.items[end - 1].correlation == link->correlation; end--) {
		const struct cw_wait *wait = &builder->waits.items[end - 1];

		if (trace->tracks.items[wait->track].process != link->process)
			continue;
		has_waits = true;
		if (trace->tracks.items[wait->track].kind == CW_TRACK_THREAD)
			link_call(builder, link, wait);
	}
	if (has_waits || !trace->is_imported)
		return;
	if (cw_is_synchronisation(name))
		link_call(builder, link, NULL);
	builder->graph->nr_blind_waits += strstr(name->text, "StreamWaitEvent") != NULL;
}

static bool was_held_up(const struct cw_graph *graph, const struct cw_call *call)
{
	if (call->step)
		cw_each_edge(edge, graph, call->step + 1)
			if (edge->kind == CW_EDGE_HOST_WAIT &&
			    cw_edge_origin_ns(graph, edge) > call->start_ns)
				return true;
	return false;
}

/* A call that waited would otherwise have taken what that function takes when it does not. */
static void take_out_waiting(struct cw_graph *graph)
{
	const struct cw_activity *activity = &graph->activity;
	CW_VEC(struct cw_distribution) unhindered = { 0 };
	cw_u64_vec usual_ns = { 0 };

	cw_vec_each(call, &activity->calls)
		if (!was_held_up(graph, call))
			cw_distribution_add(cw_vec_at(&unhindered, call->name),
			                    call->end_ns - call->start_ns);
	cw_vec_each(durations, &unhindered) {
		cw_vec_push(&usual_ns,
		            durations->count ? cw_distribution_percentile(durations, 50) : 0);
		cw_distribution_free(durations);
	}
	cw_vec_each(call, &activity->calls) {
		struct cw_node *node = &graph->nodes.items[call->step];
		uint64_t own_ns = *cw_vec_at(&usual_ns, call->name);

		if (was_held_up(graph, call))
			node->own_ns = CW_MIN(node->own_ns, CW_MIN(own_ns, MAX_OWN_NS));
	}
	cw_vec_free(&unhindered);
	cw_vec_free(&usual_ns);
}

void cw_graph_link_host_waits(struct cw_graph_builder *builder)
{
	cw_vec_each(queue, &builder->queues)
		link_own_work(builder->graph, queue);
	cw_vec_each(link, &builder->activity->links)
		link_waits_of_call(builder, link);
	take_out_waiting(builder->graph);
}
