/* Who calls whom: of sampled functions, or of spans. */
#pragma once

#include "analysis/profile.h"

struct cw_tree_node {
	uint32_t label; /* a function, or a span's name */
	uint32_t depth;
	uint64_t self, total; /* periods, or nanoseconds */
	uint64_t count;       /* of spans; or the longest run of a function calling itself */
};

/* Each node is followed by its children, the heaviest first. */
typedef CW_VEC(struct cw_tree_node) cw_tree;

/* With `fold_recursion`, a function that calls itself is one node. */
cw_tree cw_tree_of_samples(const struct cw_trace *trace, const struct cw_group *group,
                           bool fold_recursion);
/* Fills one tree for each of the profile's groups, or just the first if it has none. */
int cw_trees_of_spans(const struct cw_profile *profile, cw_tree *trees, struct cw_error *error);
