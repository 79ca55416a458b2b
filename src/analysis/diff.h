/*
 * What changed between two sets of runs. Each run is summed up as it is added, so that only one
 * input need be open at a time. Times are nanoseconds for one run: a mean over the side.
 */
#pragma once

#include "analysis/change.h"
#include "analysis/tree.h"
#include "trace/selection.h"

enum cw_diff_total { CW_DIFF_ELAPSED, CW_DIFF_CPU, CW_DIFF_GPU, CW_NR_DIFF_TOTALS };
enum cw_span_statistic { CW_SPAN_TOTAL, CW_SPAN_MEAN, CW_SPAN_P99, CW_NR_SPAN_STATISTICS };

struct cw_diff_run {
	enum cw_side side;
	const char *path, *command;
	bool is_complete, was_sampled, includes_blocked;
	struct cw_diff_summary *summary;
	int failure_status; /* of the program, or 0 */
};

struct cw_diff_function {
	const char *name, *module;
	bool lacks_symbol, has_namesake;
	struct cw_change self, total;
};

struct cw_diff_span {
	const char *name;
	enum cw_category category;
	double counts[CW_NR_SIDES];
	struct cw_change changes[CW_NR_SPAN_STATISTICS];
	struct cw_measures measures[CW_NR_SPAN_STATISTICS][CW_NR_SIDES];
};

struct cw_diff_node {
	const char *name;
	uint32_t depth;
	struct cw_change self, total; /* 0 on a side that lacks it */
};

/* Both sides merged. Each node is followed by its children, the heaviest over both sides first. */
typedef CW_VEC(struct cw_diff_node) cw_diff_tree;

struct cw_diff_request {
	bool wants_trees, fold_recursion, inlined;
	double noise_percent; /* the least; negative for the default */
};

/* Set the request and leave the rest zero. It owns all its texts. */
struct cw_diff {
	struct cw_diff_request request;
	CW_VEC(struct cw_diff_run) runs;
	uint32_t nr_runs[CW_NR_SIDES];
	cw_text_vec notes; /* why the comparison may mislead */

	/* From cw_diff_finish(). Lists have real changes first, and the largest first. */
	double noise_percent;
	struct cw_change totals[CW_NR_DIFF_TOTALS];
	struct cw_measures total_measures[CW_NR_DIFF_TOTALS][CW_NR_SIDES];
	CW_VEC(struct cw_diff_function) functions;
	CW_VEC(struct cw_diff_span) spans;
	cw_diff_tree call_tree, span_tree; /* with `wants_trees` */

	struct cw_intern texts;
};

int cw_diff_add(struct cw_diff *diff, enum cw_side side, const struct cw_selection *selection,
                struct cw_error *error);
/* Needs a run on each side. */
void cw_diff_finish(struct cw_diff *diff);
void cw_diff_free(struct cw_diff *diff);

/* The tree to draw: of sampled functions, or of spans where there are no samples. */
static inline const cw_diff_tree *cw_diff_main_tree(const struct cw_diff *diff)
{
	return diff->call_tree.count ? &diff->call_tree : &diff->span_tree;
}

/* Whether there are enough runs to see how they vary. */
static inline bool cw_diff_has_repeats(const struct cw_diff *diff)
{
	return diff->runs.count > CW_NR_SIDES;
}

/* Whether its total, its mean or its p99 changed. */
static inline bool cw_diff_span_changed(const struct cw_diff_span *span)
{
	return span->changes[CW_SPAN_TOTAL].verdict || span->changes[CW_SPAN_MEAN].verdict ||
	       span->changes[CW_SPAN_P99].verdict;
}
