#include "analysis/tree.h"

struct cw_branch *cw_tree_child(struct cw_tree_builder *builder, uint32_t parent, uint32_t label)
{
	uint32_t id = (uint32_t)cw_map_get(&builder->ids, cw_map_key(parent, label));

	if (!id) {
		uint32_t depth = cw_vec_at(&builder->branches, parent)->node.depth + (parent != 0);

		id = (uint32_t)builder->branches.count;
		cw_map_put(&builder->ids, cw_map_key(parent, label), id);
		cw_vec_push(&builder->branches, (struct cw_branch){ { label, depth }, id, parent });
	}
	return &builder->branches.items[id];
}

static int compare_branches(const void *left, const void *right)
{
	const struct cw_branch *a = left, *b = right;

	if (a->parent != b->parent)
		return CW_ORDER(a->parent, b->parent);
	return a->node.total != b->node.total ? CW_ORDER(b->node.total, a->node.total)
	                                      : CW_ORDER(a->node.label, b->node.label);
}

/* Without recursion, since a tree may be a million deep. */
cw_tree cw_tree_finish(struct cw_tree_builder *builder)
{
	cw_tree tree = { 0 };
	cw_u64_vec to_visit = { 0 };

	cw_vec_at(&builder->branches, 0)->parent = UINT32_MAX;
	for (size_t id = 1; id < builder->branches.count; id++) {
		struct cw_branch *branch = &builder->branches.items[id];

		branch->node.self += branch->node.total;
		builder->branches.items[branch->parent].node.self -= branch->node.total;
	}
	cw_vec_sort(&builder->branches, compare_branches);
	for (uint32_t parent = 0;;) {
		size_t end = cw_vec_count_up_to(&builder->branches, parent, parent);

		for (; end && builder->branches.items[end - 1].parent == parent; end--)
			if (builder->branches.items[end - 1].node.count)
				cw_vec_push(&to_visit, end - 1);
		if (!to_visit.count)
			break;

		const struct cw_branch *next =
			&builder->branches.items[to_visit.items[--to_visit.count]];

		cw_vec_push(&tree, next->node);
		parent = next->id;
	}
	cw_vec_free(&to_visit);
	cw_tree_builder_free(builder);
	return tree;
}

static int compare_by_self(const void *left, const void *right)
{
	const struct cw_tree_node *a = left, *b = right;

	if (a->self != b->self)
		return CW_ORDER(b->self, a->self);
	return a->total != b->total ? CW_ORDER(b->total, a->total) : CW_ORDER(a->label, b->label);
}

cw_tree cw_tree_by_label(const cw_tree *tree)
{
	cw_u32_vec path = { 0 }, nr_open = { 0 };
	cw_tree by_label = { 0 }, flat = { 0 };

	cw_vec_each(node, tree) {
		struct cw_tree_node *sum = cw_vec_at(&by_label, node->label);

		while (path.count > node->depth)
			nr_open.items[path.items[--path.count]]--;
		cw_vec_push(&path, node->label);
		sum->label = node->label;
		sum->self += node->self;
		if (!(*cw_vec_at(&nr_open, node->label))++) {
			sum->total += node->total;
			sum->count += node->count;
		}
	}
	cw_vec_each(sum, &by_label)
		if (sum->count)
			cw_vec_push(&flat, *sum);
	cw_vec_sort(&flat, compare_by_self);
	cw_vec_free(&by_label);
	cw_vec_free(&nr_open);
	cw_vec_free(&path);
	return flat;
}

void cw_tree_builder_free(struct cw_tree_builder *builder)
{
	cw_vec_free(&builder->branches);
	cw_map_free(&builder->ids);
}
