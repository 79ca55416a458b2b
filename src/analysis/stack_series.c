#include "analysis/stack_series.h"

#include "analysis/activity.h"
#include "analysis/callers.h"
#include "base/sorter.h"

#define SORT_BUDGET_BYTES (16u << 20)

/* Puts moments in order on their way to a series. */
struct feeder {
	struct cw_sink sink;
	struct cw_stack_series *series;
	struct cw_sorter *sorter;
	uint64_t count;
};

static uint32_t place_id(struct cw_stack_series *series, struct cw_place place)
{
	return cw_intern_bytes(&series->places, &place, sizeof(place), NULL);
}

uint32_t cw_series_span_node(struct cw_stack_series *series, uint32_t parent, uint32_t name)
{
	return cw_tree_child(&series->tree, parent,
	                     place_id(series, (struct cw_place){ .name = name }))
	        ->id;
}

/* Stacks are at most CW_MAX_STACK_FRAMES deep as recorded, but a damaged one need not be. */
static uint32_t stack_node(struct cw_stack_series *series, uint32_t stack)
{
	const struct cw_trace *trace = series->trace;
	cw_u32_vec unknown = { 0 };
	uint32_t node = 0;

	for (; stack && !(node = (uint32_t)cw_map_get(&series->nodes_by_stack, stack));
	     stack = trace->stacks.items[stack].parent)
		cw_vec_push(&unknown, stack);
	while (unknown.count) {
		stack = unknown.items[--unknown.count];

		const struct cw_location *location = cw_stack_location(trace, stack);

		for (uint32_t i = location->nr_frames; i--;) {
			const struct cw_frame *frame =
				&trace->frames.items[location->first_frame + i];
			struct cw_place place = { *frame->file ? frame->file : NULL, frame->line,
				                  frame->function,
				                  .is_inlined = i + 1 < location->nr_frames };

			node = cw_tree_child(&series->tree, node, place_id(series, place))->id;
		}
		if (node)
			cw_map_put(&series->nodes_by_stack, stack, node);
	}
	cw_vec_free(&unknown);
	return node;
}

void cw_series_expect(struct cw_stack_series *series, uint64_t count, size_t max_moments)
{
	series->stride = CW_MAX((count + max_moments - 1) / max_moments, 1);
}

void cw_series_add(struct cw_stack_series *series, struct cw_moment moment)
{
	if (!moment.weight_ns || !moment.node)
		return;
	series->tree.branches.items[moment.node].node.self += moment.weight_ns;
	series->nr_added++;
	if (!series->moments.count || series->nr_pending >= series->stride ||
	    cw_vec_last(&series->moments)->track != moment.track) {
		cw_vec_push(&series->moments, moment);
		series->nr_pending = 1;
		return;
	}

	/* Each of the group is chosen in proportion to its weight, so that no stack is favoured. */
	struct cw_moment *chosen = cw_vec_last(&series->moments);
	uint64_t sum_ns = CW_MAX(chosen->weight_ns + moment.weight_ns, moment.weight_ns);

	if (cw_hash_u64(series->nr_added) % sum_ns < moment.weight_ns)
		*chosen = moment;
	chosen->weight_ns = sum_ns;
	series->nr_pending++;
}

static int compare_descending(const void *left, const void *right)
{
	return CW_ORDER(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Fills in the totals, and returns that of the heaviest node that must go. */
static uint64_t find_cut_ns(struct cw_tree_builder *tree, size_t max_nodes)
{
	cw_u64_vec totals = { 0 };

	for (size_t id = tree->branches.count - 1; id; id--) {
		struct cw_branch *branch = &tree->branches.items[id];

		branch->node.total += branch->node.self;
		tree->branches.items[branch->parent].node.total += branch->node.total;
		cw_vec_push(&totals, branch->node.total);
	}
	cw_vec_sort(&totals, compare_descending);

	/* Each that stays may gain a child for those that go. */
	uint64_t cut_ns = *cw_vec_at(&totals, max_nodes / 2);

	cw_vec_free(&totals);
	return cut_ns;
}

void cw_series_prune(struct cw_stack_series *series, size_t max_nodes)
{
	if (series->tree.branches.count <= max_nodes)
		return;

	struct cw_tree_builder old = series->tree;
	uint64_t cut_ns = find_cut_ns(&old, max_nodes);
	uint32_t *ids = cw_alloc(old.branches.count, sizeof(*ids));
	uint32_t rest = place_id(series, (struct cw_place){ 0 });

	series->tree = (struct cw_tree_builder){ 0 };
	for (size_t id = 1; id < old.branches.count; id++) {
		const struct cw_branch *branch = &old.branches.items[id];
		uint32_t parent = ids[branch->parent];

		if (cw_vec_at(&series->tree.branches, parent)->node.label == rest)
			ids[id] = parent;
		else
			ids[id] = cw_tree_child(&series->tree, parent,
			                        branch->node.total > cut_ns ? branch->node.label
			                                                    : rest)
			                  ->id;
		series->tree.branches.items[ids[id]].node.self += branch->node.self;
	}
	cw_vec_each(moment, &series->moments)
		moment->node = ids[moment->node];
	for (size_t i = 0; i < series->nodes_by_stack.capacity; i++)
		series->nodes_by_stack.slots[i].value = ids[series->nodes_by_stack.slots[i].value];
	series->is_pruned = true;
	cw_tree_builder_free(&old);
	free(ids);
}

void cw_series_free(struct cw_stack_series *series)
{
	cw_tree_builder_free(&series->tree);
	cw_intern_free(&series->places);
	cw_map_free(&series->nodes_by_stack);
	cw_vec_free(&series->moments);
}

static int compare_moments(const void *left, const void *right)
{
	const struct cw_moment *a = left, *b = right;

	return a->track != b->track ? CW_ORDER(a->track, b->track) : CW_ORDER(a->ns, b->ns);
}

static struct feeder new_feeder(struct cw_stack_series *series)
{
	return (struct feeder){ .series = series,
		                .sorter = cw_sorter_new(sizeof(struct cw_moment), SORT_BUDGET_BYTES,
		                                        compare_moments) };
}

static void feed(struct feeder *feeder, struct cw_moment moment)
{
	cw_sorter_add(feeder->sorter, &moment);
	feeder->count++;
}

static void pass_on(void *series, const void *moment)
{
	cw_series_add(series, *(const struct cw_moment *)moment);
}

/* Frees it. */
static int drain(struct feeder *feeder, size_t max_moments, struct cw_error *error)
{
	cw_series_expect(feeder->series, feeder->count, max_moments);

	int result = cw_sorter_drain(feeder->sorter, pass_on, feeder->series, error);

	cw_sorter_free(feeder->sorter);
	return result;
}

static void feed_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct feeder *feeder = (struct feeder *)sink;
	uint64_t period_ns = CW_MAX(feeder->series->trace->sampling.period_ns, 1);

	for (const struct cw_sample *at = samples; at < samples + count; at++)
		feed(feeder, (struct cw_moment){ at->ns, at->weight * period_ns, at->track,
		                                 stack_node(feeder->series, at->stack) });
}

int cw_series_of_samples(struct cw_stack_series *series, const struct cw_selection *selection,
                         size_t max_moments, struct cw_error *error)
{
	struct feeder feeder = new_feeder(series);

	feeder.sink.samples = feed_samples;
	cw_selection_read(selection, &(struct cw_sink *){ &feeder.sink }, 1);
	return drain(&feeder, max_moments, error);
}

/* The node of each of the activity's paths, and of each call's stack. */
static uint32_t *place_calls(const struct cw_activity *activity, struct cw_stack_series *by_stack,
                             struct cw_stack_series *by_region)
{
	uint32_t *nodes = cw_alloc(activity->paths.branches.count, sizeof(*nodes));
	struct cw_callers callers = { by_stack->trace };

	cw_vec_each(path, &activity->paths.branches)
		if (path->id)
			nodes[path->id] = cw_series_span_node(by_region, nodes[path->parent],
			                                      path->node.label);
	cw_vec_each(call, &activity->calls) {
		uint32_t node =
			call->stack ? stack_node(by_stack, cw_caller_stack(&callers, call->stack))
				    : 0;

		if (node)
			cw_map_put(&by_stack->nodes_by_stack, call->stack, node);
	}
	cw_callers_free(&callers);
	return nodes;
}

int cw_series_of_launches(struct cw_stack_series *by_stack, struct cw_stack_series *by_region,
                          const struct cw_selection *selection, size_t max_moments,
                          struct cw_error *error)
{
	struct feeder stacks = new_feeder(by_stack), regions = new_feeder(by_region);
	struct cw_activity activity;
	int result = cw_activity_load(&activity, selection, error);
	uint32_t *path_nodes = place_calls(&activity, by_stack, by_region);

	cw_each_operation(operation, &activity) {
		const struct cw_call *call = &activity.calls.items[operation->call];
		struct cw_moment moment = { operation->start_ns,
			                    operation->end_ns - operation->start_ns,
			                    operation->call
			                            ? activity.threads.items[call->thread].track
			                            : operation->track };

		if (!cw_category_is_gpu_work(cw_operation_category(&activity, operation)))
			continue;
		moment.node =
			cw_series_span_node(by_region, path_nodes[call->path], operation->name);
		feed(&regions, moment);
		if (!by_stack->nodes_by_stack.count)
			continue;
		moment.node = cw_series_span_node(
			by_stack, (uint32_t)cw_map_get(&by_stack->nodes_by_stack, call->stack),
			operation->name);
		feed(&stacks, moment);
	}
	free(path_nodes);
	cw_activity_free(&activity);

	int stacks_result = drain(&stacks, max_moments, error);
	int regions_result = drain(&regions, max_moments, error);

	return result ? result : stacks_result ? stacks_result : regions_result;
}
