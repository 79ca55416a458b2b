#include "analysis/call_tree.h"

#include "analysis/ordered_spans.h"

struct open_span {
	struct cw_tree_builder *builder;
	uint32_t branch;
	uint64_t self_ns;
};

struct span_trees {
	struct cw_span_visitor visitor;
	const struct cw_profile *profile;
	struct cw_tree_builder *builders;
	struct cw_map builders_by_key;
	CW_VEC(struct open_span) path;
	bool fold_recursion;
};

cw_tree cw_tree_of_samples(const struct cw_trace *trace, const struct cw_group *group,
                           bool fold_recursion)
{
	struct cw_tree_builder builder = { 0 };
	cw_u32_vec frames = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&group->stack_weights, &position));) {
		struct cw_branch *branch = NULL;
		uint64_t run = 0;

		cw_stack_frames(trace, (uint32_t)slot->key, &frames);
		cw_vec_each(frame, &frames) {
			uint32_t function = trace->frames.items[*frame].function;

			if (!branch || !fold_recursion || branch->node.label != function) {
				branch = cw_tree_child(&builder, branch ? branch->id : 0, function);
				branch->node.total += slot->value;
				run = 0;
			}
			run++;
			branch->node.count = CW_MAX(branch->node.count, run);
		}
	}
	cw_vec_free(&frames);
	return cw_tree_finish(&builder);
}

static void begin_span(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane)
{
	struct span_trees *trees = (struct span_trees *)visitor;
	struct cw_tree_builder *builder = cw_map_get_pointer(
		&trees->builders_by_key, cw_group_key(trees->profile, span->track));
	bool is_nested = !lane && trees->path.count;
	uint32_t parent = is_nested ? cw_vec_last(&trees->path)->branch : 0;
	uint64_t ns = span->end_ns - span->start_ns;
	double square = (double)ns * (double)ns;

	builder = builder ? builder : trees->builders;

	struct cw_branch *branch = cw_vec_at(&builder->branches, parent);

	if (is_nested && trees->fold_recursion && branch->node.label == span->name) {
		branch->node.nr_recursive++;
	} else {
		branch = cw_tree_child(builder, parent, span->name);
		branch->node.total += ns;
		branch->node.total_squares += square;
	}
	branch->node.count++;
	if (is_nested)
		cw_vec_last(&trees->path)->self_ns =
			cw_excess(cw_vec_last(&trees->path)->self_ns, ns);
	if (lane)
		branch->node.self_squares += square;
	else
		cw_vec_push(&trees->path, (struct open_span){ builder, branch->id, ns });
}

static void end_span(struct cw_span_visitor *visitor, uint32_t track, uint32_t lane, uint64_t ns)
{
	struct span_trees *trees = (struct span_trees *)visitor;

	if (lane)
		return;

	const struct open_span *span = &trees->path.items[--trees->path.count];

	span->builder->branches.items[span->branch].node.self_squares +=
		(double)span->self_ns * (double)span->self_ns;
}

int cw_trees_of_spans(const struct cw_profile *profile, bool fold_recursion, cw_tree *trees,
                      struct cw_error *error)
{
	size_t count = CW_MAX(profile->groups.count, 1);
	struct span_trees state = { .visitor = { UINT32_MAX, begin_span, end_span },
		                    .profile = profile,
		                    .fold_recursion = fold_recursion,
		                    .builders = cw_alloc(count, sizeof(struct cw_tree_builder)) };

	for (size_t i = 0; i < profile->groups.count; i++)
		cw_map_put(&state.builders_by_key, profile->groups.items[i]->key,
		           (uintptr_t)&state.builders[i]);

	int result = profile->whole.spans.count
	                     ? cw_visit_spans_in_order(profile->selection, &state.visitor, error)
	                     : 0;

	for (size_t i = 0; i < count; i++)
		trees[i] = cw_tree_finish(&state.builders[i]);
	cw_map_free(&state.builders_by_key);
	cw_vec_free(&state.path);
	free(state.builders);
	return result;
}
