#include "analysis/diff_summary.h"

#include <math.h>

#include "analysis/call_tree.h"
#include "analysis/distortion.h"
#include "analysis/hotspots.h"
#include "base/text.h"

static uint32_t text_id(struct cw_diff *diff, const char *text)
{
	return cw_intern_text(&diff->texts, text, NULL);
}

static void sum_up_functions(struct cw_diff *diff, struct cw_diff_summary *summary,
                             const struct cw_profile *profile)
{
	const struct cw_trace *trace = profile->selection->trace;
	cw_hotspot_vec hotspots =
		cw_hotspots(trace, &profile->whole,
	                    diff->request.inlined ? CW_BY_INLINED_FUNCTION : CW_BY_FUNCTION);

	cw_vec_each(hotspot, &hotspots) {
		const struct cw_function *function =
			&trace->functions.items[hotspot->frame.function];
		const char *module = cw_text_basename(trace->modules.items[function->module].path);

		cw_vec_push(&summary->functions,
		            (struct cw_function_summary){ text_id(diff, function->name),
		                                          text_id(diff, module), hotspot->self,
		                                          hotspot->total, function->lacks_symbol });
	}
	cw_vec_free(&hotspots);
}

/* Its rank is binomial, and the values just below it say what a rank is worth. */
static double error_of_p99(struct cw_distribution *durations)
{
	double one_percent = (double)(cw_distribution_percentile(durations, 99) -
	                              cw_distribution_percentile(durations, 98));

	/* With fewer it is the maximum. */
	if (durations->count < 100)
		return (double)cw_distribution_deviation(durations);
	return one_percent * sqrt(99 / (double)durations->count);
}

static void sum_up_spans(struct cw_diff *diff, struct cw_diff_summary *summary,
                         const struct cw_profile *profile)
{
	cw_vec_each(span, &profile->whole.spans) {
		const struct cw_span_name *name =
			&profile->selection->trace->names.items[(*span)->name];
		struct cw_distribution *durations = &(*span)->durations;
		double count = (double)durations->count, total = (double)durations->total;
		double variance = pow((double)cw_distribution_deviation(durations), 2);

		cw_vec_push(&summary->spans,
		            (struct cw_span_summary){
				    text_id(diff, name->text),
				    name->category,
				    durations->count,
				    { total, total / count,
		                      (double)cw_distribution_percentile(durations, 99) },
				    { variance * count, variance / count,
		                      pow(error_of_p99(durations), 2) } });
		if (cw_category_is_gpu_work(name->category))
			summary->totals[CW_DIFF_GPU] += total;
	}
}

static int sum_up_trees(struct cw_diff *diff, struct cw_diff_summary *summary,
                        const struct cw_profile *profile, struct cw_error *error)
{
	const struct cw_trace *trace = profile->selection->trace;
	int result = cw_trees_of_spans(profile, diff->request.fold_recursion, &summary->span_tree,
	                               error);

	summary->call_tree =
		cw_tree_of_samples(trace, &profile->whole, diff->request.fold_recursion);
	cw_vec_each(node, &summary->call_tree)
		node->label = text_id(diff, trace->functions.items[node->label].name);
	cw_vec_each(node, &summary->span_tree)
		node->label = text_id(diff, trace->names.items[node->label].text);
	return result;
}

/* Only samples tell how much of it falls into a part of the run. */
static double cpu_ns_of(const struct cw_profile *profile)
{
	const struct cw_trace *trace = profile->selection->trace;
	double ns = 0;

	if (profile->selection->is_partial)
		return trace->sampling.includes_blocked ? 0
		                                        : (double)profile->whole.nr_samples *
		                                                  (double)trace->sampling.period_ns;
	cw_vec_each(process, &trace->processes)
		ns += (double)process->cpu_ns;
	return ns;
}

/* Of the first process that each rank's recorder started, or 0 if none failed. */
static int failure_status(const struct cw_trace *trace)
{
	struct cw_map seen = { 0 };
	int status = 0;

	for (size_t id = 1; id < trace->processes.count && status <= 0; id++) {
		const struct cw_process *process = &trace->processes.items[id];

		if (!cw_map_get(&seen, process->clock + 1))
			status = process->status;
		cw_map_put(&seen, process->clock + 1, 1);
	}
	cw_map_free(&seen);
	return CW_MAX(status, 0);
}

/* A run that was cut short would pass for a quick one. */
static void note_faults(struct cw_diff *diff, const struct cw_trace *trace, int status)
{
	if (!trace->is_complete)
		cw_vec_push(&diff->notes, cw_format("%s is incomplete: %s", trace->path,
		                                    trace->nr_losses ? trace->problems.items[0]
		                                                     : "events are missing"));
	if (status)
		cw_vec_push(&diff->notes, cw_format("the program in %s ended with status %d",
		                                    trace->path, status));
}

static void note_untimed_calls(struct cw_diff *diff, const struct cw_profile *profile)
{
	struct cw_distortion distortion = cw_distortion_of(profile);
	uint64_t count = distortion.nr_counted;

	if (count)
		cw_vec_push(&diff->notes,
		            cw_format("%s %s in %s %s only counted, so its spans lack that time",
		                      cw_text_count(count).text,
		                      cw_text_plural(count, "call", "calls"),
		                      profile->selection->trace->path,
		                      cw_text_plural(count, "was", "were")));
	cw_vec_free(&distortion.functions);
}

int cw_diff_add(struct cw_diff *diff, enum cw_side side, const struct cw_selection *selection,
                struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	struct cw_diff_summary *summary = cw_new(struct cw_diff_summary);
	struct cw_profile profile;

	cw_profile_compute(&profile, selection, CW_BY_NOTHING);
	summary->period_ns = trace->sampling.period_ns;
	summary->totals[CW_DIFF_ELAPSED] = (double)selection->wall_ns;
	summary->totals[CW_DIFF_CPU] = cpu_ns_of(&profile);
	sum_up_functions(diff, summary, &profile);
	sum_up_spans(diff, summary, &profile);

	int result = diff->request.wants_trees ? sum_up_trees(diff, summary, &profile, error) : 0;
	int status = failure_status(trace);

	note_faults(diff, trace, status);
	note_untimed_calls(diff, &profile);
	cw_profile_free(&profile);
	diff->nr_runs[side]++;
	cw_vec_push(&diff->runs,
	            (struct cw_diff_run){
			    side, cw_intern_copy(&diff->texts, trace->path, strlen(trace->path)),
			    cw_intern_copy(&diff->texts, trace->command, strlen(trace->command)),
			    trace->is_complete, summary->period_ns > 0,
			    trace->sampling.includes_blocked, summary, status });
	return result;
}

void cw_diff_summary_free(struct cw_diff_summary *summary)
{
	cw_vec_free(&summary->functions);
	cw_vec_free(&summary->spans);
	cw_vec_free(&summary->call_tree);
	cw_vec_free(&summary->span_tree);
	free(summary);
}
