/* Trees of things inside things, with the weight of each. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct cw_tree_node {
	uint32_t label; /* a function, or a span's name */
	uint32_t depth;
	uint64_t self, total; /* periods, or nanoseconds */
	uint64_t count;       /* of spans; or the longest run of a function calling itself */
	/* Of spans only. */
	uint64_t nr_recursive; /* those of `count` that were folded into their parents */
	double self_squares, total_squares; /* summed over the spans, for their variance */
};

/* Each node is followed by its children, the heaviest first. */
typedef CW_VEC(struct cw_tree_node) cw_tree;

struct cw_branch {
	struct cw_tree_node node;
	uint32_t id, parent; /* a parent's id is less than its child's */
};

/* All zeroes is an empty one. Branch 0 is the root, and is no node. */
struct cw_tree_builder {
	CW_VEC(struct cw_branch) branches;
	struct cw_map ids;
};

/* Made if it is new. Valid until the next call. */
struct cw_branch *cw_tree_child(struct cw_tree_builder *builder, uint32_t parent, uint32_t label);
/* Works out `self` from the totals, leaves out what never occurred, and empties the builder. */
cw_tree cw_tree_finish(struct cw_tree_builder *builder);
/* A new one with a node for each label, most self weight first. Recursion counts once. */
cw_tree cw_tree_by_label(const cw_tree *tree);
void cw_tree_builder_free(struct cw_tree_builder *builder);
