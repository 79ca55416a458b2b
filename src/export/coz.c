/* Coz's text format. */
#include <inttypes.h>
#include <math.h>

#include "analysis/causal_pairs.h"
#include "base/sort.h"
#include "base/text.h"
#include "export/export.h"

/* Coz's latency is a whole number of requests in flight over a rate, so both are scaled up. */
#define LATENCY_SCALE 1000u

/* A tab or a line break would end the field. */
static void write_name(FILE *out, const char *start, const char *name)
{
	char *text = cw_text_printable(name, SIZE_MAX);

	fprintf(out, "%s=%s", start, text);
	free(text);
}

static void write_experiment(FILE *out, const struct cw_experiments *all,
                             const struct cw_experiment *experiment, uint32_t speedup,
                             uint64_t duration_ns)
{
	write_name(out, "experiment\tselected", all->candidates.items[experiment->candidate].name);
	fprintf(out, "\tspeedup=%.2f\tduration=%" PRIu64 "\tselected-samples=%" PRIu64 "\n",
	        speedup / 100.0, duration_ns, experiment->hits);
}

static void write_measure(FILE *out, struct cw_measure measure, uint64_t duration_ns)
{
	write_name(out, measure.is_latency ? "latency-point\tname" : "throughput-point\tname",
	           measure.name);
	if (measure.is_latency)
		fprintf(out, "\tarrivals=%" PRIu64 "\tdepartures=%" PRIu64 "\tdifference=%.0f\n",
		        measure.visits, measure.visits,
		        (double)measure.ns / (double)CW_MAX(duration_ns, 1));
	else
		fprintf(out, "\tdelta=%" PRIu64 "\n", measure.visits);
}

static void write_as_read(FILE *out, const struct cw_experiments *all)
{
	cw_vec_each(experiment, &all->list) {
		uint64_t duration_ns = cw_experiment_virtual_ns(experiment);

		write_experiment(out, all, experiment, experiment->speedup, duration_ns);
		for (uint32_t i = 0; i < experiment->nr_measures; i++)
			write_measure(out, all->measures.items[experiment->first_measure + i],
			              duration_ns);
	}
}

static void write_side(FILE *out, const struct cw_experiments *all,
                       const struct cw_causal_pair *pair, uint32_t speedup, double period_ns)
{
	struct cw_measure measure = *pair->measure;
	uint64_t duration_ns = cw_experiment_virtual_ns(pair->experiment);

	measure.visits *= measure.is_latency ? LATENCY_SCALE : 1;
	measure.ns = (uint64_t)fmin(fmax(period_ns * (double)measure.visits, 1), 9e18);
	write_experiment(out, all, pair->experiment, speedup,
	                 measure.is_latency ? duration_ns : measure.ns);
	write_measure(out, measure, duration_ns);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct cw_causal_pair *a = left, *b = right;

	return CW_ORDER(a->experiment, b->experiment);
}

/* Coz has no controls, and wants baselines for each candidate: so each result comes with one. */
static void write_pairs(FILE *out, const struct cw_selection *selection)
{
	const struct cw_experiments *all = &selection->trace->experiments;
	cw_causal_pair_vec pairs = cw_causal_pairs_find(selection);

	cw_sort_stable(pairs.items, pairs.count, sizeof(*pairs.items), compare_by_time);
	cw_vec_each(pair, &pairs) {
		if (!pair->experiment->candidate)
			continue;
		write_side(out, all, pair, 0, pair->baseline_ns);
		write_side(out, all, pair, pair->experiment->speedup,
		           pair->baseline_ns * (1 - pair->effect));
	}
	cw_vec_free(&pairs);
}

int cw_export_coz(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	const struct cw_experiments *all = &trace->experiments;

	if (!all->nr_runs)
		return cw_fail(error,
		               "%s holds no causal experiments: record with `causeway causal`",
		               trace->path);
	if (!all->list.count && all->obstacle)
		cw_say("%s holds no causal experiments: %s", trace->path, all->obstacle);
	fprintf(out, "startup\ttime=%" PRIu64 "\n", trace->realtime_ns);
	if (trace->is_imported)
		write_as_read(out, all);
	else
		write_pairs(out, selection);
	fprintf(out, "runtime\ttime=%" PRIu64 "\n", trace->wall_ns);
	for (size_t id = 1; id < all->candidates.count; id++) {
		write_name(out, "samples\tlocation", all->candidates.items[id].name);
		fprintf(out, "\tcount=%" PRIu64 "\n", all->candidates.items[id].samples);
	}
	return 0;
}
