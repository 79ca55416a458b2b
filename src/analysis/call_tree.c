#include "analysis/call_tree.h"

#include "analysis/ordered_spans.h"

struct branch {
	struct cw_tree_node node;
	uint32_t id, parent;
};

/* Branch 0 is the root, and is no node. */
struct builder {
	CW_VEC(struct branch) branches;
	struct cw_map ids;
};

struct span_trees {
	struct cw_span_visitor visitor;
	const struct cw_profile *profile;
	struct builder *builders;
	struct cw_map builders_by_key;
	cw_u32_vec path;
};

static struct branch *child_of(struct builder *builder, uint32_t parent, uint32_t label)
{
	uint32_t id = (uint32_t)cw_map_get(&builder->ids, cw_map_key(parent, label));

	if (!id) {
		uint32_t depth = cw_vec_at(&builder->branches, parent)->node.depth + (parent != 0);

		id = (uint32_t)builder->branches.count;
		cw_map_put(&builder->ids, cw_map_key(parent, label), id);
		cw_vec_push(&builder->branches, (struct branch){ { label, depth }, id, parent });
	}
	return &builder->branches.items[id];
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->parent != b->parent)
		return CW_ORDER(a->parent, b->parent);
	return a->node.total != b->node.total ? CW_ORDER(b->node.total, a->node.total)
	                                      : CW_ORDER(a->node.label, b->node.label);
}

/* Without recursion, since a tree may be a million deep. Frees the builder. */
static cw_tree flatten(struct builder *builder)
{
	cw_tree tree = { 0 };
	cw_u64_vec to_visit = { 0 };

	cw_vec_at(&builder->branches, 0)->parent = UINT32_MAX;
	for (size_t id = 1; id < builder->branches.count; id++) {
		struct branch *branch = &builder->branches.items[id];

		branch->node.self += branch->node.total;
		builder->branches.items[branch->parent].node.self -= branch->node.total;
	}
	cw_vec_sort(&builder->branches, compare_branches);
	for (uint32_t parent = 0;;) {
		size_t end = cw_vec_count_up_to(&builder->branches, parent, parent);

		for (; end && builder->branches.items[end - 1].parent == parent; end--)
			cw_vec_push(&to_visit, end - 1);
		if (!to_visit.count)
			break;

		const struct branch *next =
			&builder->branches.items[to_visit.items[--to_visit.count]];

		cw_vec_push(&tree, next->node);
		parent = next->id;
	}
	cw_vec_free(&to_visit);
	cw_vec_free(&builder->branches);
	cw_map_free(&builder->ids);
	return tree;
}

cw_tree cw_tree_of_samples(const struct cw_trace *trace, const struct cw_group *group,
                           bool fold_recursion)
{
	struct builder builder = { 0 };
	cw_u32_vec frames = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&group->stack_weights, &position));) {
		struct branch *branch = NULL;
		uint64_t run = 0;

		cw_stack_frames(trace, (uint32_t)slot->key, &frames);
		cw_vec_each(frame, &frames) {
			uint32_t function = trace->frames.items[*frame].function;

			if (!branch || !fold_recursion || branch->node.label != function) {
				branch = child_of(&builder, branch ? branch->id : 0, function);
				branch->node.total += slot->value;
				run = 0;
			}
			run++;
			branch->node.count = CW_MAX(branch->node.count, run);
		}
	}
	cw_vec_free(&frames);
	return flatten(&builder);
}

static void begin_span(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane)
{
	struct span_trees *trees = (struct span_trees *)visitor;
	struct builder *builder = cw_map_get_pointer(&trees->builders_by_key,
	                                             cw_group_key(trees->profile, span->track));
	struct branch *branch =
		child_of(builder ? builder : trees->builders,
	                 !lane && trees->path.count ? *cw_vec_last(&trees->path) : 0, span->name);

	branch->node.total += span->end_ns - span->start_ns;
	branch->node.count++;
	if (!lane)
		cw_vec_push(&trees->path, branch->id);
}

static void end_span(struct cw_span_visitor *visitor, uint32_t track, uint32_t lane, uint64_t ns)
{
	((struct span_trees *)visitor)->path.count -= !lane;
}

int cw_trees_of_spans(const struct cw_profile *profile, cw_tree *trees, struct cw_error *error)
{
	size_t count = CW_MAX(profile->groups.count, 1);
	struct span_trees state = { .visitor = { UINT32_MAX, begin_span, end_span },
		                    .profile = profile,
		                    .builders = cw_alloc(count, sizeof(struct builder)) };

	for (size_t i = 0; i < profile->groups.count; i++)
		cw_map_put(&state.builders_by_key, profile->groups.items[i]->key,
		           (uintptr_t)&state.builders[i]);

	int result = profile->whole.spans.count
	                     ? cw_visit_spans_in_order(profile->selection, &state.visitor, error)
	                     : 0;

	for (size_t i = 0; i < count; i++)
		trees[i] = flatten(&state.builders[i]);
	cw_map_free(&state.builders_by_key);
	cw_vec_free(&state.path);
	free(state.builders);
	return result;
}
