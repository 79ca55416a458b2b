#include "analysis/causal.h"

#include <math.h>

#include "analysis/causal_pairs.h"
#include "analysis/estimate.h"
#include "base/text.h"

/* What the method itself may be off by, as measured against real speed-ups: both are shares. */
#define LEAST_ERROR 0.015
#define ERROR_OF_EFFECT 0.06
/* A point's own scatter is blended with that of its series, which counts as this many degrees. */
#define BORROWED_FREEDOM 4u
/* Slopes within this of 0 are flat, and a curve is unsure until its error is as small as this. */
#define FLAT_SLOPE 0.06
#define SURE_ERROR 0.12
/* In percent: less is no sign of contention. */
#define LEAST_LOSS 3.0
/* The points of a curve err together in part, so its slope is less sure than they would make it. */
#define SHARED_ERROR 1.3
#define POOR_FIDELITY 0.15

struct row {
	const struct cw_causal_pair *pair; /* its first */
	struct cw_estimate estimate;
};

typedef CW_VEC(struct row) row_vec;

/* The scatter of a whole series. */
struct scatter {
	double variance;
	size_t freedom;
};

static bool is_same_curve(const struct cw_causal_pair *a, const struct cw_causal_pair *b)
{
	return a->series == b->series && a->experiment->candidate == b->experiment->candidate;
}

/* An experiment that its candidate never ran in says nothing of the times when it does. */
static struct row summarise(const struct cw_causal_pair *first, const struct cw_causal_pair *end)
{
	cw_real_vec effects = { 0 };
	bool has_hits = false;

	for (const struct cw_causal_pair *pair = first; pair < end; pair++)
		has_hits |= pair->experiment->hits && !pair->shares_baseline;
	for (const struct cw_causal_pair *pair = first; pair < end; pair++)
		if (pair->experiment->hits || !has_hits)
			cw_vec_push(&effects, pair->effect);

	struct row row = { first, first->shares_baseline ? cw_estimate_plain(&effects)
		                                         : cw_estimate_trimmed(&effects) };

	cw_vec_free(&effects);
	return row;
}

static row_vec rows_of_series(const struct cw_causal_pair **at, const struct cw_causal_pair *end)
{
	row_vec rows = { 0 };

	for (uint32_t series = (*at)->series; *at < end && (*at)->series == series;) {
		const struct cw_causal_pair *first = *at;

		while (*at < end && is_same_curve(first, *at) &&
		       (*at)->experiment->speedup == first->experiment->speedup)
			++*at;
		cw_vec_push(&rows, summarise(first, *at));
	}
	return rows;
}

static struct scatter scatter_of(const row_vec *rows)
{
	struct scatter scatter = { 0 };

	cw_vec_each(row, rows) {
		scatter.variance += row->estimate.variance * (double)row->estimate.freedom;
		scatter.freedom += row->estimate.freedom;
	}
	scatter.variance /= (double)CW_MAX(scatter.freedom, 1);
	return scatter;
}

/* Half the width of the 95% interval; at most 1, which also stands for unknown. */
static double margin_of(struct cw_estimate estimate, struct scatter scatter)
{
	size_t borrowed = CW_MIN(scatter.freedom - estimate.freedom, BORROWED_FREEDOM);
	size_t freedom = estimate.freedom + borrowed;

	if (!freedom)
		return 1;

	double variance = (estimate.variance * (double)estimate.freedom +
	                   scatter.variance * (double)borrowed) /
	                  (double)freedom;

	return fmin(cw_student_95(freedom) * sqrt(variance / (double)estimate.count), 1);
}

static struct cw_causal_point point_of(const struct row *row, double effect, double margin)
{
	return (struct cw_causal_point){ row->pair->experiment->speedup,
		                         (uint32_t)row->estimate.count, 100 * effect,
		                         100 * (effect - margin), 100 * (effect + margin) };
}

/* A line through the origin, which trusts each point as far as its interval allows. */
static void judge(struct cw_causal_curve *curve)
{
	double weights = 0, sum = 0;

	cw_vec_each(point, &curve->points) {
		double precision = pow(point->speedup / (point->high - point->effect), 2);

		weights += point->speedup ? precision : 0;
		sum += point->speedup ? precision * point->effect / point->speedup : 0;
	}
	curve->slope = sum / weights;
	curve->error = SHARED_ERROR / sqrt(weights);

	double least = curve->slope > 0 ? FLAT_SLOPE
	                                : fmax(FLAT_SLOPE,
	                                       LEAST_LOSS / cw_vec_last(&curve->points)->speedup);

	if (fabs(curve->slope) > fmax(least, curve->error) && curve->error < 4 * SURE_ERROR)
		curve->verdict = curve->slope > 0 ? CW_CAUSAL_RISES : CW_CAUSAL_FALLS;
	else
		curve->verdict = curve->error < SURE_ERROR ? CW_CAUSAL_FLAT : CW_CAUSAL_UNSURE;
}

/* `activity` is the share of the time in which the candidate runs at all. */
static void add_point(struct cw_causal_curve *curve, const struct row *row,
                      const struct row *baseline, struct scatter scatter, double activity)
{
	double effect = fmin(activity * row->estimate.mean, 1);
	double margin = activity * margin_of(row->estimate, scatter);

	if (row->pair->shares_baseline)
		margin = hypot(margin, (1 - effect) * margin_of(baseline->estimate, scatter));
	cw_vec_push(
		&curve->points,
		point_of(row, effect, hypot(margin, LEAST_ERROR + ERROR_OF_EFFECT * fabs(effect))));
}

static struct cw_causal_curve begin_curve(const struct cw_experiments *all, const struct row *row,
                                          const struct row *baseline, struct scatter scatter)
{
	const struct cw_candidate *candidate =
		&all->candidates.items[row->pair->experiment->candidate];
	struct cw_causal_curve curve = { candidate, row->pair->measure->name,
		                         row->pair->measure->is_latency, -1 };

	if (all->nr_samples && candidate->samples)
		curve.cpu_percent =
			fmin(100 * (double)candidate->samples / (double)all->nr_samples, 100);
	cw_vec_push(&curve.points, point_of(baseline, 0, margin_of(baseline->estimate, scatter)));
	return curve;
}

/* Those of which little is known come after those that surely gain as much. */
static int compare_curves(const void *left, const void *right)
{
	const struct cw_causal_curve *a = left, *b = right;

	if ((a->verdict == CW_CAUSAL_RISES) != (b->verdict == CW_CAUSAL_RISES))
		return a->verdict == CW_CAUSAL_RISES ? -1 : 1;
	if (a->slope - a->error / 2 != b->slope - b->error / 2)
		return CW_ORDER(b->slope - b->error / 2, a->slope - a->error / 2);
	return strcmp(a->candidate->name, b->candidate->name);
}

static void add_series(cw_causal_curves *curves, const struct cw_experiments *all,
                       const row_vec *rows, double total_ns)
{
	struct scatter scatter = scatter_of(rows);
	const struct row *baseline = rows->items, *last = NULL;
	size_t first = curves->count;

	cw_vec_each(row, rows) {
		if (!row->pair->experiment->speedup) {
			baseline = row;
			continue;
		}
		if (!last || !is_same_curve(last->pair, row->pair))
			cw_vec_push(curves, begin_curve(all, row, baseline, scatter));
		last = row;

		double idle_ns = (double)cw_vec_last(curves)->candidate->idle_ns;

		add_point(cw_vec_last(curves), row, baseline, scatter,
		          idle_ns < total_ns ? 1 - idle_ns / total_ns : 1);
	}
	for (size_t i = first; i < curves->count; i++)
		judge(&curves->items[i]);
	if (curves->count > first)
		qsort(curves->items + first, curves->count - first, sizeof(*curves->items),
		      compare_curves);
}

static void note_poor_fidelity(struct cw_trace *trace, const row_vec *rows)
{
	cw_vec_each(row, rows)
		if (row->estimate.count >= 3 && fabs(row->pair->fidelity - 1) > POOR_FIDELITY) {
			cw_trace_problem(
				trace, false,
				"the causal experiments on \"%s\" could not slow everything alike, "
				"as "
				"with fixed schedules, outside clients or hand-made waits. The "
				"predictions are corrected for that, but are less sure",
				row->pair->measure->name);
			return;
		}
}

static void explain_emptiness(struct cw_trace *trace)
{
	const struct cw_experiments *all = &trace->experiments;
	size_t nr_treated = 0;

	cw_vec_each(experiment, &all->list)
		nr_treated += experiment->candidate && experiment->speedup;
	if (all->obstacle)
		cw_trace_problem(trace, false, "no causal predictions: %s", all->obstacle);
	else
		cw_trace_problem(
			trace, false,
			"no causal predictions: %s. Run the program for longer or more often "
			"(--runs)",
			nr_treated ? "no experiment has a baseline with the same progress point"
			: all->list.count ? "no experiment with a speed-up was finished"
					  : "no experiment was finished");
}

static void note_candidates_without_curves(struct cw_trace *trace, const cw_causal_curves *curves)
{
	const struct cw_experiments *all = &trace->experiments;
	bool *is_missing = cw_alloc(all->candidates.count, sizeof(bool));
	size_t count = 0;

	cw_vec_each(experiment, &all->list)
		is_missing[experiment->candidate] = experiment->candidate;
	cw_vec_each(curve, curves)
		is_missing[curve->candidate - all->candidates.items] = false;
	for (size_t id = 1; id < all->candidates.count; id++)
		count += is_missing[id];
	if (count)
		cw_trace_problem(
			trace, false,
			"%zu %s no curve, which takes progress both at 0%% and with a speed-up",
			count, cw_text_plural(count, "candidate has", "candidates have"));
	free(is_missing);
}

cw_causal_curves cw_causal_curves_find(const struct cw_selection *selection)
{
	const struct cw_experiments *all = &selection->trace->experiments;
	cw_causal_pair_vec pairs = cw_causal_pairs_find(selection);
	cw_causal_curves curves = { 0 };
	double total_ns = 0;

	cw_vec_each(experiment, &all->list)
		total_ns += (double)cw_experiment_virtual_ns(experiment);
	for (const struct cw_causal_pair *at = pairs.items; at && at < pairs.items + pairs.count;) {
		row_vec rows = rows_of_series(&at, pairs.items + pairs.count);

		add_series(&curves, all, &rows, total_ns);
		note_poor_fidelity(selection->trace, &rows);
		cw_vec_free(&rows);
	}
	if (all->nr_runs && !curves.count)
		explain_emptiness(selection->trace);
	else if (all->obstacle)
		cw_trace_problem(selection->trace, false, "the last run added no experiments: %s",
		                 all->obstacle);
	else if (curves.count && selection->trace->is_imported && !selection->is_partial)
		note_candidates_without_curves(selection->trace, &curves);
	cw_vec_free(&pairs);
	return curves;
}

void cw_causal_curves_free(cw_causal_curves *curves)
{
	cw_vec_each(curve, curves)
		cw_vec_free(&curve->points);
	cw_vec_free(curves);
}

const struct cw_causal_point *cw_causal_headline(const struct cw_causal_curve *curve)
{
	const struct cw_causal_point *best = cw_vec_last(&curve->points);

	cw_vec_each(point, &curve->points)
		if (point->speedup && abs((int)point->speedup - 50) < abs((int)best->speedup - 50))
			best = point;
	return best;
}

struct cw_causal_point cw_causal_quote(const struct cw_causal_curve *curve,
                                       const struct cw_causal_point *point)
{
	double effect = curve->slope * point->speedup, error = curve->error * point->speedup;

	if (point->low > 0 || point->high < 0)
		return *point;
	return (struct cw_causal_point){ point->speedup, point->nr_experiments, effect,
		                         effect - error, effect + error };
}

const char *cw_causal_verdict_name(enum cw_causal_verdict verdict)
{
	static const char *const names[] = { "unsure", "flat", "rises", "contention" };

	return names[verdict];
}
