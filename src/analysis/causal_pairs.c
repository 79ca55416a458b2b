#include "analysis/causal_pairs.h"

#include "analysis/estimate.h"
#include "base/sort.h"

struct group {
	struct cw_causal_pair *first, *end;
};

static double period_ns(const struct cw_causal_pair *pair)
{
	return (double)pair->measure->ns / (double)pair->measure->visits;
}

static int compare_pairs(const void *left, const void *right)
{
	const struct cw_causal_pair *a = left, *b = right;

	if (a->series != b->series)
		return CW_ORDER(a->series, b->series);
	if (a->experiment->candidate != b->experiment->candidate)
		return CW_ORDER(a->experiment->candidate, b->experiment->candidate);
	return CW_ORDER(a->experiment->speedup, b->experiment->speedup);
}

static bool is_selected(const struct cw_selection *selection,
                        const struct cw_experiment *experiment)
{
	return !selection->is_partial || (experiment->start_ns >= selection->time.first &&
	                                  experiment->start_ns <= selection->time.last);
}

static cw_causal_pair_vec list_measures(const struct cw_selection *selection)
{
	const struct cw_experiments *all = &selection->trace->experiments;
	cw_causal_pair_vec pairs = { 0 };
	struct cw_map series = { 0 };

	cw_vec_each(experiment, &all->list)
		for (uint32_t i = 0; i < experiment->nr_measures; i++) {
			const struct cw_measure *measure =
				&all->measures.items[experiment->first_measure + i];
			uint64_t key = 2 * (uintptr_t)measure->name + measure->is_latency;

			/* In a pool, one with no visits still adds its time. */
			if (!measure->ns || (!measure->visits && !selection->trace->is_imported) ||
			    !is_selected(selection, experiment))
				continue;
			if (!cw_map_get(&series, key))
				cw_map_put(&series, key, series.count + 1);
			cw_vec_push(&pairs,
			            (struct cw_causal_pair){ experiment, measure,
			                                     (uint32_t)cw_map_get(&series, key),
			                                     .fidelity = 1 });
		}
	cw_map_free(&series);
	cw_sort_stable(pairs.items, pairs.count, sizeof(*pairs.items), compare_pairs);
	return pairs;
}

static struct group group_at(struct cw_causal_pair *first, const cw_causal_pair_vec *pairs)
{
	struct group group = { first, first };

	while (group.end < pairs->items + pairs->count && !compare_pairs(first, group.end))
		group.end++;
	return group;
}

/* Of its own round if there is one. The group is in the order of running. */
static const struct cw_causal_pair *nearest(struct group group, const struct cw_experiment *to)
{
	const struct cw_causal_pair *after = group.first;

	for (const struct cw_causal_pair *end = group.end; after < end;) {
		const struct cw_causal_pair *middle = after + (end - after) / 2;

		if (middle->experiment < to)
			after = middle + 1;
		else
			end = middle;
	}
	if (after == group.first || after == group.end)
		return after == group.first ? after : after - 1;

	const struct cw_experiment *next = after->experiment, *last = after[-1].experiment;

	if ((next->round == to->round) != (last->round == to->round))
		return next->round == to->round ? after : after - 1;
	return next - to < to - last ? after : after - 1;
}

static double fidelity_of(struct group controls, struct group baselines)
{
	cw_real_vec ratios = { 0 };

	for (const struct cw_causal_pair *control = controls.first; control < controls.end;
	     control++)
		cw_vec_push(&ratios, period_ns(control) /
		                             period_ns(nearest(baselines, control->experiment)));

	double fidelity = cw_estimate_trimmed(&ratios).mean;

	cw_vec_free(&ratios);
	return fidelity;
}

/* Each baseline against the one before, as a treated experiment is set against its neighbour. */
static void pair_baselines(struct group baselines)
{
	for (struct cw_causal_pair *pair = baselines.first; pair < baselines.end; pair++) {
		pair->baseline_ns =
			period_ns(pair > baselines.first ? pair - 1 : baselines.end - 1);
		pair->effect = 1 - period_ns(pair) / pair->baseline_ns;
	}
}

static void pair_with_neighbours(struct group treated, struct group controls,
                                 struct group baselines)
{
	double fidelity = controls.first ? fidelity_of(controls, baselines) : 1;

	for (struct cw_causal_pair *pair = treated.first; pair < treated.end; pair++) {
		double control_ns =
			period_ns(nearest(controls.first ? controls : baselines, pair->experiment));

		pair->fidelity = fidelity;
		pair->baseline_ns = control_ns / fidelity;
		pair->effect = (control_ns - period_ns(pair)) / pair->baseline_ns;
	}
}

/* Sums are divided, as Coz does. 0 if nothing was visited. */
static double pooled_period_ns(struct group group, double *visits)
{
	double ns = 0;

	*visits = 0;
	for (const struct cw_causal_pair *pair = group.first; pair < group.end; pair++) {
		ns += (double)pair->measure->ns;
		*visits += (double)pair->measure->visits;
	}
	return *visits ? ns / *visits : 0;
}

/* The effects are scaled so that their plain mean is that of the sums. */
static void pair_with_pool(struct group treated, struct group baselines)
{
	double visits, baseline_ns = pooled_period_ns(baselines, &visits);
	double treated_ns = pooled_period_ns(treated, &visits);

	for (struct cw_causal_pair *pair = treated.first; treated_ns && pair < treated.end;
	     pair++) {
		double excess_ns =
			(double)pair->measure->ns - treated_ns * (double)pair->measure->visits;
		double own_ns =
			treated_ns + excess_ns / visits * (double)(treated.end - treated.first);

		pair->shares_baseline = true;
		pair->baseline_ns = baseline_ns;
		pair->effect = baseline_ns ? 1 - own_ns / baseline_ns : 0;
	}
}

cw_causal_pair_vec cw_causal_pairs_find(const struct cw_selection *selection)
{
	cw_causal_pair_vec pairs = list_measures(selection), kept = { 0 };
	struct group controls[101] = { 0 }, own_baselines = { 0 };

	for (struct cw_causal_pair *at = pairs.items; at && at < pairs.items + pairs.count;) {
		struct group group = group_at(at, &pairs);
		const struct cw_experiment *experiment = at->experiment;
		bool is_new_series = at == pairs.items || at[-1].series != at->series;

		if (is_new_series)
			memset(controls, 0, sizeof(controls));
		if (is_new_series || at[-1].experiment->candidate != experiment->candidate)
			own_baselines = experiment->speedup ? (struct group){ 0 } : group;
		if (!experiment->candidate)
			controls[experiment->speedup] = group;
		if (selection->trace->is_imported && own_baselines.first)
			pair_with_pool(group, own_baselines);
		else if (!experiment->speedup)
			pair_baselines(group);
		else if (experiment->candidate && controls[0].first)
			pair_with_neighbours(group, controls[experiment->speedup], controls[0]);
		at = group.end;
	}
	cw_vec_each(pair, &pairs)
		if (pair->baseline_ns > 0)
			cw_vec_push(&kept, *pair);
	cw_vec_free(&pairs);
	return kept;
}
