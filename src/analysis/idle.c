#include "analysis/idle.h"

#include "analysis/graph.h"
#include "analysis/stragglers.h"
#include "base/sort.h"

enum work { COMPUTE, COMMUNICATION, COPY, NR_WORKS };

struct item {
	uint64_t start_ns;
	uint32_t device, operation;
};

/* Goes through one device's operations by their starts. */
struct sweep {
	struct cw_graph *graph;
	struct cw_device_idle *result;
	struct cw_tally late;
	uint64_t now_ns, until_ns[NR_WORKS];
	uint64_t first_kernel_ns;
	bool has_had_kernel;
	cw_interval_vec copies; /* merged, since the last kernel started */
};

static void blame_thread(struct sweep *sweep, const struct cw_thread_steps *thread,
                         struct cw_interval time);

static void blame_step(struct sweep *sweep, const struct cw_thread_steps *thread, uint32_t id,
                       struct cw_interval time)
{
	struct cw_graph *graph = sweep->graph;
	const struct cw_activity *activity = &graph->activity;
	const struct cw_step *step = &activity->steps.items[id];
	const struct cw_call *call = &activity->calls.items[step->call];
	const struct cw_thread_steps *main_thread =
		thread->is_delegate && !step->call && !step->path && !graph->nodes.items[id].own_ns
			? cw_activity_main_thread(
				  activity, activity->trace->tracks.items[thread->track].process)
			: NULL;
	enum cw_idle_cause cause = CW_IDLE_LATE_LAUNCH;

	if (main_thread && main_thread != thread) {
		blame_thread(sweep, main_thread, time);
		return;
	}
	if (step->call && cw_is_synchronisation(&activity->trace->names.items[call->name]))
		cause = CW_IDLE_SYNCHRONISATION;
	else if (step->call)
		cw_each_edge(edge, graph, id + 1) {
			const struct cw_operation *awaited = cw_node_operation(graph, edge->from);

			if (awaited && awaited->call == step->call)
				cause = CW_IDLE_COPY;
		}
	sweep->result->cause_ns[cause] += time.last - time.first;
	if (cause == CW_IDLE_LATE_LAUNCH)
		cw_tally_add_step(&sweep->late, activity, &graph->samples, id, time,
		                  time.last - time.first);
}

static void blame_thread(struct sweep *sweep, const struct cw_thread_steps *thread,
                         struct cw_interval time)
{
	const struct cw_activity *activity = &sweep->graph->activity;
	const struct cw_step *steps = activity->steps.items;
	uint64_t before_ns =
		cw_excess(CW_MIN(steps[thread->first].start_ns, time.last), time.first);
	const struct cw_thread_steps *main_thread =
		before_ns ? cw_activity_main_thread(
				    activity, activity->trace->tracks.items[thread->track].process)
			  : NULL;

	/* A thread that has not begun is waiting for the main one. */
	if (main_thread && main_thread != thread) {
		blame_thread(sweep, main_thread,
		             (struct cw_interval){ time.first, time.first + before_ns });
	} else {
		sweep->result->cause_ns[CW_IDLE_LATE_LAUNCH] += before_ns;
		cw_tally_add(&sweep->late, 0, before_ns);
	}
	time.first += before_ns;
	for (uint32_t id = cw_activity_step_at(activity, thread, time.first);
	     time.first < time.last; id++) {
		uint64_t end_ns =
			id < thread->last ? CW_MIN(steps[id + 1].start_ns, time.last) : time.last;

		blame_step(sweep, thread, id, (struct cw_interval){ time.first, end_ns });
		time.first = end_ns;
	}
}

/* Looks through a barrier, which only passes a wait on. */
static bool waited_for_other_queue(const struct cw_graph *graph, uint32_t node)
{
	const struct cw_edge *edge = &graph->edges.items[graph->nodes.items[node].edges];
	const struct cw_operation *before = cw_node_operation(graph, edge->from);

	if (edge->kind == CW_EDGE_QUEUE && before &&
	    cw_operation_category(&graph->activity, before) == CW_CATEGORY_BARRIER)
		edge = &graph->edges.items[graph->nodes.items[edge->from].edges];
	return edge->kind == CW_EDGE_OTHER_QUEUE || edge->kind == CW_EDGE_INFERRED;
}

/* Until the kernel's launch the host is the cause, and after it whatever held the kernel back. */
static void explain_gap(struct sweep *sweep, uint64_t from_ns, const struct cw_operation *kernel)
{
	const struct cw_graph *graph = sweep->graph;
	const struct cw_call *call = &graph->activity.calls.items[kernel->call];
	uint64_t launched_ns = CW_MAX(from_ns, CW_MIN(call->end_ns, kernel->start_ns)),
		 copying_ns = 0;
	enum cw_idle_cause rest = kernel->call ? CW_IDLE_LATENCY : CW_IDLE_UNKNOWN;

	sweep->result->idle_ns += kernel->start_ns - from_ns;
	if (launched_ns > from_ns)
		blame_thread(sweep, &graph->activity.threads.items[call->thread],
		             (struct cw_interval){ from_ns, launched_ns });
	cw_vec_each(copy, &sweep->copies)
		copying_ns += cw_excess(CW_MIN(copy->last, kernel->start_ns),
		                        CW_MAX(copy->first, launched_ns));
	if (waited_for_other_queue(graph, cw_operation_node(graph, kernel)))
		rest = CW_IDLE_OTHER_QUEUE;
	sweep->result->cause_ns[CW_IDLE_COPY] += copying_ns;
	sweep->result->cause_ns[rest] += kernel->start_ns - launched_ns - copying_ns;
}

/* All that runs between now and then has started already. */
static void advance(struct sweep *sweep, uint64_t ns)
{
	struct cw_device_idle *result = sweep->result;
	uint64_t running_ns[NR_WORKS];

	for (size_t work = 0; work < NR_WORKS; work++)
		running_ns[work] = cw_excess(CW_MIN(sweep->until_ns[work], ns), sweep->now_ns);
	result->compute_ns += running_ns[COMPUTE];
	result->copy_ns += running_ns[COPY];
	result->communication_ns += running_ns[COMMUNICATION];
	result->hidden_copy_ns += CW_MIN(running_ns[COPY], running_ns[COMPUTE]);
	result->hidden_communication_ns += CW_MIN(running_ns[COMMUNICATION], running_ns[COMPUTE]);
	sweep->now_ns = ns;
}

static void add_work(struct sweep *sweep, const struct cw_operation *operation, enum work work)
{
	uint64_t busy_until_ns = CW_MAX(sweep->until_ns[COMPUTE], sweep->until_ns[COMMUNICATION]);
	cw_interval_vec *copies = &sweep->copies;

	advance(sweep, operation->start_ns);
	sweep->until_ns[work] = CW_MAX(sweep->until_ns[work], operation->end_ns);
	if (work == COPY) {
		if (!copies->count || cw_vec_last(copies)->last < operation->start_ns)
			cw_vec_push(copies, (struct cw_interval){ operation->start_ns });
		cw_vec_last(copies)->last = sweep->until_ns[COPY];
		return;
	}
	if (!sweep->has_had_kernel)
		sweep->first_kernel_ns = operation->start_ns;
	else if (operation->start_ns > busy_until_ns)
		explain_gap(sweep, busy_until_ns, operation);
	sweep->has_had_kernel = true;
	sweep->result->span_ns = CW_MAX(busy_until_ns, operation->end_ns) - sweep->first_kernel_ns;
	if (copies->count) {
		copies->items[0] = *cw_vec_last(copies);
		copies->count = 1;
	}
}

static void sweep_device(struct cw_idle *idle, struct cw_graph *graph, const uint8_t *works,
                         const struct item *items, size_t count)
{
	cw_vec_push(&idle->devices, (struct cw_device_idle){ items->device });

	struct sweep sweep = { graph, cw_vec_last(&idle->devices) };

	for (size_t i = 0; i < count; i++) {
		const struct cw_operation *operation =
			&graph->activity.operations.items[items[i].operation];

		add_work(&sweep, operation, works[operation->name]);
	}
	advance(&sweep, UINT64_MAX);
	sweep.result->late_in = cw_tally_finish(&sweep.late, idle->trace, true);
	cw_vec_free(&sweep.copies);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return a->device != b->device ? CW_ORDER(a->device, b->device)
	                              : CW_ORDER(a->start_ns, b->start_ns);
}

static void sweep_devices(struct cw_idle *idle, struct cw_graph *graph)
{
	const struct cw_activity *activity = &graph->activity;
	uint8_t *works = cw_alloc(idle->trace->names.count, 1);
	CW_ROWS(struct item) items = { 0 };

	for (size_t id = 1; id < idle->trace->names.count; id++) {
		const struct cw_span_name *name = &idle->trace->names.items[id];

		works[id] = name->category != CW_CATEGORY_KERNEL ? COPY
		            : cw_is_communication(name)          ? COMMUNICATION
		                                                 : COMPUTE;
	}
	cw_each_operation(operation, activity)
		if (cw_category_is_gpu_work(cw_operation_category(activity, operation)))
			cw_rows_push(&items,
			             (struct item){
					     operation->start_ns,
					     cw_operation_track(activity, operation)->device,
					     (uint32_t)(operation - activity->operations.items) });
	cw_sort_stable(items.items, items.count, sizeof(struct item), compare_items);
	for (size_t first = 0, end; first < items.count; first = end) {
		end = cw_vec_count_up_to(&items, device, items.items[first].device);
		sweep_device(idle, graph, works, items.items + first, end - first);
	}
	cw_rows_free(&items);
	free(works);
}

int cw_idle_compute(struct cw_idle *idle, const struct cw_selection *selection,
                    struct cw_error *error)
{
	struct cw_graph graph;

	*idle = (struct cw_idle){ selection->trace };
	if (selection->trace->devices.count == 1)
		return 0;

	int result = cw_graph_build(&graph, selection, error);

	if (!result) {
		idle->has_launches = graph.activity.nr_launched;
		sweep_devices(idle, &graph);
		cw_idle_add_collectives(idle, &graph.activity, &graph.collectives);
	}
	cw_graph_free(&graph);
	return result;
}

void cw_idle_free(struct cw_idle *idle)
{
	cw_vec_each(device, &idle->devices)
		cw_vec_free(&device->late_in);
	cw_vec_free(&idle->devices);
	cw_vec_free(&idle->collectives);
}
