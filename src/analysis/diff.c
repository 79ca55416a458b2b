#include "analysis/diff.h"

#include <math.h>

#include "analysis/diff_summary.h"
#include "base/text.h"

/* Two runs cannot show how much runs vary, so more is assumed. */
#define NOISE_PERCENT_OF_A_PAIR 5
#define NOISE_PERCENT_OF_REPEATS 1

/* Of a function or a node. Several things of one run may be the same one here. */
struct weights {
	uint64_t self, total;                 /* in the run being added */
	double self_variance, total_variance; /* likewise, of spans */
	struct cw_measures selves[CW_NR_SIDES], totals[CW_NR_SIDES];
};

typedef CW_VEC(struct weights) weights_vec;

/* A count of samples is taken to be Poisson. A `period_ns` of 0 means that they are times. */
static void add_weight(struct cw_measures *measures, uint64_t weight, uint64_t period_ns,
                       double variance)
{
	double ns = (double)weight * (double)CW_MAX(period_ns, 1);

	cw_measures_add(measures, ns, period_ns ? ns * (double)period_ns : variance);
}

static double variance_of_sum(uint64_t sum, double squares, uint64_t count)
{
	return count ? fmax(squares - (double)sum * (double)sum / (double)count, 0) : 0;
}

static void add_node(struct weights *weights, const struct cw_tree_node *node)
{
	weights->self += node->self;
	weights->total += node->total;
	weights->self_variance += variance_of_sum(node->self, node->self_squares, node->count);
	weights->total_variance +=
		variance_of_sum(node->total, node->total_squares, node->count - node->nr_recursive);
}

static void end_run(weights_vec *all, enum cw_side side, uint64_t period_ns)
{
	cw_vec_each(weights, all) {
		add_weight(&weights->selves[side], weights->self, period_ns,
		           weights->self_variance);
		add_weight(&weights->totals[side], weights->total, period_ns,
		           weights->total_variance);
		weights->self = weights->total = 0;
		weights->self_variance = weights->total_variance = 0;
	}
}

/* The runs that lack the thing count as 0. */
static struct cw_change change_of_sum(const struct cw_diff *diff,
                                      struct cw_measures sides[CW_NR_SIDES])
{
	for (size_t side = 0; side < CW_NR_SIDES; side++)
		sides[side].count = diff->nr_runs[side];
	return cw_change_between(sides, CW_CONFIDENCE_99, diff->noise_percent);
}

static int compare_changes(const struct cw_change *a, const struct cw_change *b)
{
	return CW_ORDER(fabs(b->after - b->before), fabs(a->after - a->before));
}

static int compare_functions(const void *left, const void *right)
{
	const struct cw_diff_function *a = left, *b = right;
	int order = CW_ORDER(!a->self.verdict, !b->self.verdict);

	if (!order)
		order = compare_changes(&a->self, &b->self);
	if (!order)
		order = compare_changes(&a->total, &b->total);
	if (!order)
		order = CW_ORDER(b->self.after, a->self.after);
	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->module, b->module);
}

static int compare_spans(const void *left, const void *right)
{
	const struct cw_diff_span *a = left, *b = right;
	int order = CW_ORDER(cw_diff_span_changed(b), cw_diff_span_changed(a));

	if (!order)
		order = compare_changes(&a->changes[CW_SPAN_TOTAL], &b->changes[CW_SPAN_TOTAL]);
	if (!order)
		order = CW_ORDER(b->changes[CW_SPAN_TOTAL].after, a->changes[CW_SPAN_TOTAL].after);
	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : CW_ORDER(a->category, b->category);
}

static void find_namesakes(struct cw_diff *diff)
{
	struct cw_map counts = { 0 };

	/* Equal names are equal pointers. */
	cw_vec_each(function, &diff->functions)
		cw_map_add(&counts, (uintptr_t)function->name, 1);
	cw_vec_each(function, &diff->functions)
		function->has_namesake = cw_map_get(&counts, (uintptr_t)function->name) > 1;
	cw_map_free(&counts);
}

/* Another build has its functions at other addresses, where they pass for new ones. */
static void note_missing_symbols(struct cw_diff *diff)
{
	cw_vec_each(function, &diff->functions) {
		if (function->lacks_symbol && function->self.verdict &&
		    (function->total.before == 0 || function->total.after == 0)) {
			cw_vec_push(
				&diff->notes,
				cw_format("%s lacks symbols, so a function that only moved shows "
			                  "as gone and new. Give --debug-dir with its debug files",
			                  function->module));
			return;
		}
	}
}

/* Modules that only one side has count as one, so that app-old's functions match app-new's. */
static void merge_functions(struct cw_diff *diff)
{
	uint8_t *sides_by_module = cw_alloc(diff->texts.entries.count + 1, 1);
	struct cw_map rows = { 0 };
	weights_vec all = { 0 };

	cw_vec_each(run, &diff->runs)
		cw_vec_each(function, &run->summary->functions)
			sides_by_module[function->module] |= 1 << run->side;
	cw_vec_each(run, &diff->runs) {
		cw_vec_each(function, &run->summary->functions) {
			bool is_shared =
				sides_by_module[function->module] == (1 << CW_NR_SIDES) - 1;
			uint64_t key = cw_map_key(function->name, is_shared ? function->module : 0);

			if (!cw_map_get(&rows, key))
				cw_map_put(&rows, key, all.count + 1);

			size_t row = cw_map_get(&rows, key) - 1;

			*cw_vec_at(&diff->functions, row) = (struct cw_diff_function){
				cw_intern_get(&diff->texts, function->name),
				cw_intern_get(&diff->texts, function->module),
				function->lacks_symbol
			};
			cw_vec_at(&all, row)->self += function->self;
			all.items[row].total += function->total;
		}
		end_run(&all, run->side, run->summary->period_ns);
	}
	cw_vec_each(weights, &all) {
		struct cw_diff_function *function = &diff->functions.items[weights - all.items];

		function->self = change_of_sum(diff, weights->selves);
		function->total = change_of_sum(diff, weights->totals);
	}
	cw_vec_sort(&diff->functions, compare_functions);
	cw_vec_free(&all);
	cw_map_free(&rows);
	free(sides_by_module);
}

static void judge_span(const struct cw_diff *diff, struct cw_diff_span *span)
{
	struct cw_change *total = &span->changes[CW_SPAN_TOTAL];
	bool is_on_both_sides = span->counts[CW_BEFORE] > 0 && span->counts[CW_AFTER] > 0;

	*total = change_of_sum(diff, span->measures[CW_SPAN_TOTAL]);
	for (size_t i = CW_SPAN_MEAN; i < CW_NR_SPAN_STATISTICS; i++)
		span->changes[i] =
			cw_change_between(span->measures[i], CW_CONFIDENCE_99, diff->noise_percent);
	for (size_t side = 0; side < CW_NR_SIDES; side++)
		span->counts[side] /= diff->nr_runs[side];
	if (is_on_both_sides)
		return;

	/* Every span is recorded, so it is no chance if all runs of just one side have it. */
	enum cw_side side = span->counts[CW_AFTER] > 0 ? CW_AFTER : CW_BEFORE;

	span->changes[CW_SPAN_MEAN].verdict = span->changes[CW_SPAN_P99].verdict = CW_SAME;
	if (span->measures[CW_SPAN_MEAN][side].count == diff->nr_runs[side])
		*total = (struct cw_change){ total->before, total->after, 0,
			                     side == CW_AFTER ? CW_SLOWER : CW_FASTER };
}

static void merge_spans(struct cw_diff *diff)
{
	struct cw_map rows = { 0 };

	cw_vec_each(run, &diff->runs) {
		cw_vec_each(from, &run->summary->spans) {
			uint64_t key = cw_map_key(from->category, from->name);

			if (!cw_map_get(&rows, key))
				cw_map_put(&rows, key, diff->spans.count + 1);

			struct cw_diff_span *span =
				cw_vec_at(&diff->spans, cw_map_get(&rows, key) - 1);

			span->name = cw_intern_get(&diff->texts, from->name);
			span->category = from->category;
			span->counts[run->side] += (double)from->count;
			for (size_t i = 0; i < CW_NR_SPAN_STATISTICS; i++)
				cw_measures_add(&span->measures[i][run->side], from->values[i],
				                from->variances[i]);
		}
	}
	cw_vec_each(span, &diff->spans)
		judge_span(diff, span);
	cw_vec_sort(&diff->spans, compare_spans);
	cw_map_free(&rows);
}

static cw_diff_tree merge_trees(const struct cw_diff *diff, bool of_spans)
{
	struct cw_tree_builder builder = { 0 };
	cw_u32_vec path = { 0 }; /* the parent of each depth */
	weights_vec all = { 0 };
	cw_diff_tree merged = { 0 };

	cw_vec_each(run, &diff->runs) {
		uint64_t period_ns = of_spans ? 0 : run->summary->period_ns;

		cw_vec_each(node, of_spans ? &run->summary->span_tree : &run->summary->call_tree) {
			struct cw_branch *branch = cw_tree_child(
				&builder, *cw_vec_at(&path, node->depth), node->label);

			/* The count carries the id through the sorting. */
			branch->node.count = *cw_vec_at(&path, node->depth + 1) = branch->id;
			branch->node.total += node->total * CW_MAX(period_ns, 1);
			add_node(cw_vec_at(&all, branch->id), node);
		}
		end_run(&all, run->side, period_ns);
	}

	cw_tree order = cw_tree_finish(&builder);

	for (size_t i = 0; all.items && i < order.count; i++) {
		const struct cw_tree_node *node = &order.items[i];
		struct weights *weights = &all.items[node->count];

		cw_vec_push(&merged, (struct cw_diff_node){
					     cw_intern_get(&diff->texts, node->label), node->depth,
					     change_of_sum(diff, weights->selves),
					     change_of_sum(diff, weights->totals) });
	}
	cw_vec_free(&order);
	cw_vec_free(&all);
	cw_vec_free(&path);
	return merged;
}

static bool are_sampled_alike(struct cw_diff *diff)
{
	const struct cw_diff_run *first = diff->runs.items;

	cw_vec_each(run, &diff->runs) {
		if (run->was_sampled != first->was_sampled) {
			cw_vec_push(&diff->notes,
			            cw_format("functions are not compared, since %s has no samples",
			                      (run->was_sampled ? first : run)->path));
			return false;
		}
		if (run->includes_blocked != first->includes_blocked) {
			cw_vec_push(&diff->notes,
			            cw_format("functions are not compared, since %s was recorded "
			                      "without --wall and others with it",
			                      (run->includes_blocked ? first : run)->path));
			return false;
		}
	}
	return true;
}

void cw_diff_finish(struct cw_diff *diff)
{
	diff->noise_percent = diff->request.noise_percent >= 0 ? diff->request.noise_percent
	                      : cw_diff_has_repeats(diff)      ? NOISE_PERCENT_OF_REPEATS
	                                                       : NOISE_PERCENT_OF_A_PAIR;
	for (size_t i = 0; i < CW_NR_DIFF_TOTALS; i++) {
		struct cw_measures *sides = diff->total_measures[i];

		cw_vec_each(run, &diff->runs)
			cw_measures_add(&sides[run->side], run->summary->totals[i], 0);
		diff->totals[i] = cw_change_between(sides, CW_CONFIDENCE_95, diff->noise_percent);
	}
	if (are_sampled_alike(diff)) {
		merge_functions(diff);
		find_namesakes(diff);
		note_missing_symbols(diff);
		diff->call_tree = merge_trees(diff, false);
	}
	merge_spans(diff);
	diff->span_tree = merge_trees(diff, true);
}

void cw_diff_free(struct cw_diff *diff)
{
	cw_vec_each(run, &diff->runs)
		cw_diff_summary_free(run->summary);
	cw_vec_free(&diff->runs);
	cw_text_vec_free(&diff->notes);
	cw_vec_free(&diff->functions);
	cw_vec_free(&diff->spans);
	cw_vec_free(&diff->call_tree);
	cw_vec_free(&diff->span_tree);
	cw_intern_free(&diff->texts);
}
