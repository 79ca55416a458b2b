#include "analysis/gpu_gaps.h"

#include <fnmatch.h>

#include "analysis/gpu_blame.h"
#include "analysis/stragglers.h"
#include "base/sort.h"
#include "base/text.h"

#define TINY_KERNEL_NS 50000u
/* No launch takes longer, but for one through PyTorch's operators. */
#define LAUNCH_GAP_NS 100000u
#define OPERATOR_GAP_NS 400000u
/* A copy this short carries a few numbers. */
#define SMALL_COPY_NS 10000u
#define WARM_UP_NS 1000000u
#define CLOCK_SLACK_NS 20000u

enum name_role { OTHER, WORK, COPY, COPY_BACK, SYNCHRONISATION, BLOCKING_CALL };

struct item {
	uint64_t start_ns;
	uint32_t device, operation;
};

/* Goes through one device's operations by their starts. */
struct sweep {
	struct cw_gpu_gaps *gaps;
	const struct cw_activity *activity;
	const struct cw_blamer *blamer;
	const struct cw_selection *selection;
	uint64_t launch_gap_ns;
	/* A whole run of PyTorch, which loads libraries outside the GPU's calls. */
	bool loads_lazily;
	const uint8_t *roles;  /* by name */
	const uint8_t *causes; /* by call: an enum cw_gap_cause plus 1, if it holds the host up */
	cw_u32_vec next_calls; /* by thread: the first that has not been looked at */

	const struct cw_operation *last; /* kernel */
	uint64_t busy_until_ns, explained_until_ns;
	uint64_t span_ns;
	struct cw_map kernels; /* the names of those that have run */
	uint64_t copied_ns;    /* since the last kernel ended */
	/* How far ahead of the GPU the host would be, had it not waited in that call. */
	uint64_t lead_ns;
	const struct cw_call *wait;
	bool is_wait_counted;
};

static enum name_role role_of(const struct cw_span_name *name)
{
	const int flags = FNM_EXTMATCH | FNM_CASEFOLD;

	if (name->category == CW_CATEGORY_GPU_API)
		return cw_is_synchronisation(name) ? SYNCHRONISATION
		       : strstr(name->text, "Memcpy") && !strstr(name->text, "Async")
		               ? BLOCKING_CALL
		               : OTHER;
	if (name->category != CW_CATEGORY_COPY)
		return cw_category_is_gpu_work(name->category) ? WORK : OTHER;
	if (!fnmatch("*@(DtoD|PtoP|Device?(_)To?(_)Device)*", name->text, flags))
		return WORK;
	return fnmatch("*@(DtoH|Device?(_)To?(_)Host)*", name->text, flags) ? COPY : COPY_BACK;
}

static enum cw_gap_cause cause_of_copy(const struct cw_activity *activity, const uint8_t *roles,
                                       const struct cw_operation *copy)
{
	const struct cw_call *call = &activity->calls.items[copy->call];
	bool is_pageable = copy->flags & CW_GPU_PAGEABLE;
	bool blocks = roles[call->name] == BLOCKING_CALL;

	if (roles[copy->name] == COPY_BACK && copy->end_ns - copy->start_ns < SMALL_COPY_NS &&
	    (is_pageable || blocks))
		return CW_GAP_SYNCHRONISATION;
	return is_pageable ? CW_GAP_PAGEABLE_COPY
	       : blocks    ? CW_GAP_BLOCKING_COPY
	                   : CW_GAP_OTHER_COPY;
}

static struct cw_gap_total *charge(struct sweep *sweep, enum cw_gap_cause cause, uint64_t ns,
                                   bool is_new)
{
	struct cw_gap_total *total = &sweep->gaps->causes[cause];

	total->ns += ns;
	total->count += is_new;
	total->longest_ns = CW_MAX(total->longest_ns, ns);
	return total;
}

/* Finds the waits that emptied the device since the thread's last launch. */
static void follow_calls(struct sweep *sweep, uint32_t launch)
{
	const struct cw_call *calls = sweep->activity->calls.items;
	uint32_t *next = cw_vec_at(&sweep->next_calls, calls[launch].thread), first = launch;
	bool has_waited = false;

	while (first > CW_MAX(*next, 1) && calls[first - 1].thread == calls[launch].thread &&
	       calls[first - 1].end_ns + CLOCK_SLACK_NS >= sweep->busy_until_ns)
		first--;
	for (uint32_t id = first; id < launch; id++) {
		uint64_t until_ns = sweep->causes[id] == CW_GAP_SYNCHRONISATION + 1
		                            ? calls[id].end_ns
		                            : CW_MIN(calls[id].end_ns, sweep->busy_until_ns);
		uint64_t ns = cw_excess(until_ns, calls[id].start_ns);

		if (!sweep->causes[id] || !ns)
			continue;
		if (!has_waited || ns > sweep->lead_ns)
			sweep->wait = &calls[id];
		sweep->lead_ns = (has_waited ? sweep->lead_ns : 0) + ns;
		sweep->is_wait_counted = false;
		has_waited = true;
	}
	*next = CW_MAX(*next, launch);
}

/* Returns what is left of the gap. */
static uint64_t charge_wait(struct sweep *sweep, uint64_t gap_ns)
{
	uint64_t ns = CW_MIN(gap_ns, sweep->lead_ns);

	if (!ns)
		return gap_ns;

	enum cw_gap_cause cause = sweep->causes[sweep->wait - sweep->activity->calls.items] - 1;
	bool is_new = cause == CW_GAP_SYNCHRONISATION && !sweep->is_wait_counted;
	struct cw_gap_total *total = charge(sweep, cause, ns, is_new);

	if (is_new) {
		cw_blame_add(&total->names, sweep->wait->name, sweep->lead_ns);
		cw_blame_call(sweep->blamer, total, sweep->wait, sweep->lead_ns);
	}
	sweep->is_wait_counted = true;
	sweep->lead_ns -= ns;
	return gap_ns - ns;
}

/* A kernel's first launch may have to load it, or to set a library up. Returns the longest call. */
static const struct cw_call *find_warm_up(const struct sweep *sweep,
                                          const struct cw_operation *kernel, uint64_t gap_ns)
{
	const struct cw_call *calls = sweep->activity->calls.items, *longest = NULL;
	uint64_t calls_ns = 0, most_ns = 0;

	if (gap_ns < WARM_UP_NS || cw_map_get(&sweep->kernels, kernel->name))
		return NULL;
	for (uint32_t id = kernel->call; id && calls[id].thread == calls[kernel->call].thread &&
	                                 calls[id].end_ns > sweep->busy_until_ns;
	     id--) {
		uint64_t ns = sweep->causes[id] ? 0 : calls[id].end_ns - calls[id].start_ns;

		calls_ns += ns;
		longest = ns > most_ns ? &calls[id] : longest;
		most_ns = CW_MAX(most_ns, ns);
	}
	return calls_ns > gap_ns / 10 || sweep->loads_lazily ? longest : NULL;
}

static void explain_gap(struct sweep *sweep, const struct cw_operation *kernel)
{
	const struct cw_activity *activity = sweep->activity;
	const struct cw_call *call = &activity->calls.items[kernel->call];
	uint64_t gap_ns = cw_excess(kernel->start_ns, sweep->busy_until_ns + sweep->copied_ns);
	uint64_t last_ns = sweep->last->end_ns - sweep->last->start_ns;

	if (kernel->call && kernel->call == sweep->last->call)
		return;
	if (kernel->call)
		follow_calls(sweep, kernel->call);

	const struct cw_call *warm_up = find_warm_up(sweep, kernel, gap_ns);

	if (warm_up) {
		struct cw_gap_total *total = charge(sweep, CW_GAP_WARM_UP, gap_ns, true);

		cw_blame_add(&total->names, warm_up->name, warm_up->end_ns - warm_up->start_ns);
		cw_blame_call(sweep->blamer, total, call, gap_ns);
		return;
	}

	uint64_t ns = charge_wait(sweep, gap_ns);

	if (!ns)
		return;
	if (gap_ns <= sweep->launch_gap_ns && last_ns <= TINY_KERNEL_NS) {
		struct cw_gap_total *total = charge(sweep, CW_GAP_TINY_KERNELS, ns, true);

		total->work_ns += last_ns;
		cw_blame_add(&total->names, sweep->last->name, 1);
		cw_blame_call(sweep->blamer, total, call, ns);
	} else if (!activity->nr_launched) {
		cw_blame_add(&charge(sweep, CW_GAP_UNKNOWN, ns, true)->names, kernel->name, ns);
	} else if (call->end_ns > sweep->busy_until_ns) {
		uint64_t launched_ns = CW_MIN(call->end_ns, kernel->start_ns);

		ns = CW_MIN(ns, launched_ns - sweep->busy_until_ns);
		cw_blame_thread(sweep->blamer, charge(sweep, CW_GAP_HOST, ns, true),
		                &activity->threads.items[call->thread],
		                (struct cw_interval){
					CW_MAX(sweep->busy_until_ns,
		                               CW_MIN(sweep->explained_until_ns, launched_ns - ns)),
					launched_ns });
	}
}

/* What lies between two of --region's instances is no part of the selection. */
static bool crosses_instances(const struct sweep *sweep, uint64_t from_ns, uint64_t to_ns)
{
	const cw_interval_vec *instances = &sweep->selection->instances;
	size_t begun = cw_vec_count_up_to(instances, first, to_ns);

	return begun > 1 && from_ns < instances->items[begun - 1].first &&
	       instances->items[begun - 2].last + LAUNCH_GAP_NS < instances->items[begun - 1].first;
}

static void add_kernel(struct sweep *sweep, const struct cw_operation *kernel)
{
	struct cw_interval *window = &sweep->gaps->window;
	uint64_t from_ns = sweep->busy_until_ns;

	if (!sweep->last || crosses_instances(sweep, from_ns, kernel->start_ns)) {
		from_ns = CW_MAX(from_ns, cw_excess(kernel->start_ns, sweep->copied_ns));
		if (!window->last || kernel->start_ns < window->first)
			window->first = kernel->start_ns;
		window->last = CW_MAX(window->last, kernel->end_ns);
	} else if (kernel->start_ns > from_ns) {
		explain_gap(sweep, kernel);
	}
	sweep->span_ns += cw_excess(kernel->end_ns, from_ns);
	if (!cw_map_get(&sweep->kernels, kernel->name))
		cw_map_put(&sweep->kernels, kernel->name, 1);
	if (kernel->end_ns >= sweep->busy_until_ns) {
		sweep->last = kernel;
		sweep->busy_until_ns = kernel->end_ns;
	}
	sweep->copied_ns = 0;
}

/* It counts from where kernels and other copies leave off, until the next kernel starts. */
static void add_copy(struct sweep *sweep, const struct cw_operation *copy, uint64_t next_kernel_ns)
{
	const struct cw_call *call = &sweep->activity->calls.items[copy->call];
	enum cw_gap_cause cause = cause_of_copy(sweep->activity, sweep->roles, copy);
	uint64_t from_ns = CW_MAX(sweep->busy_until_ns, sweep->explained_until_ns);
	struct cw_interval time = { copy->start_ns, copy->end_ns };

	if (cause == CW_GAP_SYNCHRONISATION)
		return;
	/* The call that holds the host up is part of it, unless that also set the device up. */
	if (cause != CW_GAP_OTHER_COPY && copy->call && from_ns)
		time = (struct cw_interval){ CW_MIN(time.first, call->start_ns),
			                     CW_MAX(time.last, call->end_ns) };
	time.last = CW_MIN(time.last, next_kernel_ns);

	uint64_t ns = cw_excess(time.last, CW_MAX(from_ns, time.first));
	struct cw_gap_total *total = charge(sweep, cause, ns, ns);

	sweep->explained_until_ns = CW_MAX(sweep->explained_until_ns, time.last);
	sweep->copied_ns += ns;
	cw_blame_add(&total->names, copy->name, ns);
	if (ns)
		cw_blame_call(sweep->blamer, total, call, ns);
}

static bool is_kernel(const struct sweep *sweep, const struct item *item)
{
	return sweep->roles[sweep->activity->operations.items[item->operation].name] == WORK;
}

static void sweep_device(struct sweep sweep, const struct item *items, size_t count)
{
	struct cw_gpu_gaps *gaps = sweep.gaps;

	for (size_t i = 0, next = 0; i < count; i++) {
		const struct cw_operation *operation =
			&sweep.activity->operations.items[items[i].operation];

		while (next < count && (next < i || !is_kernel(&sweep, &items[next])))
			next++;
		if (next == i)
			add_kernel(&sweep, operation);
		else
			add_copy(&sweep, operation,
			         next < count ? items[next].start_ns : UINT64_MAX);
	}
	cw_vec_push(&gaps->idle.devices, (struct cw_device_idle){ items->device });
	gaps->span_ns += CW_MIN(sweep.span_ns + sweep.copied_ns, sweep.selection->wall_ns);
	gaps->window.last = CW_MAX(gaps->window.last, sweep.busy_until_ns);
	cw_vec_free(&sweep.next_calls);
	cw_map_free(&sweep.kernels);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	int order = CW_ORDER(a->device, b->device);

	return order ? order : CW_ORDER(a->start_ns, b->start_ns);
}

static void sweep_devices(struct sweep sweep)
{
	const struct cw_activity *activity = sweep.activity;
	uint8_t *roles = cw_alloc(activity->trace->names.count, 1);
	uint8_t *causes = cw_alloc(activity->calls.count, 1);
	CW_ROWS(struct item) items = { 0 };

	for (size_t id = 1; id < activity->trace->names.count; id++)
		roles[id] = (uint8_t)role_of(&activity->trace->names.items[id]);
	for (size_t id = 1; id < activity->calls.count; id++)
		if (roles[activity->calls.items[id].name] == SYNCHRONISATION)
			causes[id] = CW_GAP_SYNCHRONISATION + 1;
	cw_each_operation(operation, activity) {
		struct item item = { operation->start_ns,
			             cw_operation_track(activity, operation)->device,
			             (uint32_t)(operation - activity->operations.items) };

		if (!cw_category_is_gpu_work(cw_operation_category(activity, operation)))
			continue;
		if (roles[operation->name] != WORK && operation->call &&
		    cause_of_copy(activity, roles, operation) != CW_GAP_OTHER_COPY)
			causes[operation->call] =
				(uint8_t)(cause_of_copy(activity, roles, operation) + 1);
		cw_rows_push(&items, item);
	}
	cw_sort_stable(items.items, items.count, sizeof(struct item), compare_items);
	sweep.roles = roles;
	sweep.causes = causes;
	for (size_t first = 0, end; first < items.count; first = end) {
		end = cw_vec_count_up_to(&items, device, items.items[first].device);
		sweep_device(sweep, items.items + first, end - first);
	}
	cw_rows_free(&items);
	free(causes);
	free(roles);
}

static bool uses_pytorch(const struct cw_trace *trace)
{
	cw_vec_each(module, &trace->modules)
		if (cw_text_starts_with(cw_text_basename(module->path), "libtorch"))
			return true;
	cw_vec_each(name, &trace->names)
		if (cw_text_starts_with(name->text, "aten::"))
			return true;
	return false;
}

int cw_gpu_gaps_compute(struct cw_gpu_gaps *gaps, const struct cw_selection *selection,
                        struct cw_error *error)
{
	bool is_pytorch = uses_pytorch(selection->trace);
	struct cw_collectives collectives = { 0 };
	struct cw_blamer blamer;
	struct cw_activity activity;

	*gaps = (struct cw_gpu_gaps){ .idle.trace = selection->trace };

	int result = cw_activity_load(&activity, selection, error);

	if (!result) {
		cw_blamer_init(&blamer, &activity);
		sweep_devices((struct sweep){ gaps, &activity, &blamer, selection,
		                              is_pytorch ? OPERATOR_GAP_NS : LAUNCH_GAP_NS,
		                              is_pytorch && !selection->is_partial &&
		                                      !selection->trace->is_imported });
		cw_collectives_match(&collectives, &activity);
		cw_idle_add_collectives(&gaps->idle, &activity, &collectives);
		cw_collectives_free(&collectives);
		cw_blamer_free(&blamer);
	}
	cw_activity_free(&activity);
	return result;
}

void cw_gpu_gaps_free(struct cw_gpu_gaps *gaps)
{
	for (size_t cause = 0; cause < CW_NR_GAP_CAUSES; cause++) {
		cw_map_free(&gaps->causes[cause].names);
		cw_map_free(&gaps->causes[cause].regions);
		cw_map_free(&gaps->causes[cause].stacks);
	}
	cw_idle_free(&gaps->idle);
}
