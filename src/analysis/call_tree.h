/* Who calls whom: of sampled functions, or of spans. */
#pragma once

#include "analysis/profile.h"
#include "analysis/tree.h"

/* With `fold_recursion`, a function that calls itself is one node. */
cw_tree cw_tree_of_samples(const struct cw_trace *trace, const struct cw_group *group,
                           bool fold_recursion);
/* Fills one tree for each of the profile's groups, or just the first if it has none. */
int cw_trees_of_spans(const struct cw_profile *profile, bool fold_recursion, cw_tree *trees,
                      struct cw_error *error);
