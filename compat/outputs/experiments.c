#include "outputs/experiments.h"

#include <math.h>

#include "analysis/causal_pairs.h"
#include "base/sort.h"
#include "cli/input.h"
#include "export/export.h"
#include "format/recording.h"
#include "outputs/metadata.h"
#include "settings/path_keys.h"

struct writer {
	struct cw_json json;
	const struct cw_trace *trace;
	uint64_t nr_written; /* experiments of this run */
};

char *cw_experiments_path(const char *extension)
{
	char *file = cw_keys_expand(CW_TEXT(CAUSAL_FILE), true);
	char *name = cw_format("%s%s", *file == '/' ? "" : "causal/", file);
	char *path = cw_output_path(name, CW_IS_ON(USE_PID) ? cw_path_keys.pid : -1, extension);

	free(name);
	free(file);
	return path;
}

static bool is_line(const struct cw_candidate *candidate)
{
	char *place = cw_format("%s:%u", candidate->file, candidate->line);
	bool is_named_so = !strcmp(place, candidate->name);

	free(place);
	return is_named_so;
}

static void write_info(struct cw_json *json, const struct cw_candidate *candidate)
{
	cw_json_open(json, "info", '{');
	cw_json_uint(json, "line", candidate->line);
	cw_json_text(json, "file", candidate->file);
	cw_json_text(json, "func", candidate->name);
	cw_json_text(json, "dfunc", candidate->name);
	cw_json_open(json, "inlines", '[');
	cw_json_close(json, ']');
	cw_json_open(json, "dwarf_info", '[');
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_point(struct cw_json *json, const struct cw_measure *measure)
{
	cw_json_open(json, "progress_points", '[');
	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "hash", cw_hash_bytes(measure->name, strlen(measure->name)));
	cw_json_text(json, "name", measure->name);
	cw_json_uint(json, "delta", measure->is_latency ? 0 : measure->visits);
	cw_json_uint(json, "arrival", measure->is_latency ? measure->visits : 0);
	cw_json_uint(json, "departure", measure->is_latency ? measure->visits : 0);
	cw_json_close(json, '}');
	cw_json_close(json, ']');
}

/* The duration is made to give that time for a visit, which is how readers work it out. */
static void write_experiment(struct writer *writer, const struct cw_causal_pair *pair,
                             uint32_t speedup, double visit_ns)
{
	const struct cw_experiment *experiment = pair->experiment;
	const struct cw_candidate *candidate =
		&writer->trace->experiments.candidates.items[experiment->candidate];
	uint64_t duration_ns =
		(uint64_t)fmin(fmax(visit_ns * (double)pair->measure->visits, 1), 1e18);
	uint64_t delay_ns = speedup ? experiment->delay_ns : 0,
		 period_ns = writer->trace->sampling.period_ns;
	uint64_t start_ns = writer->trace->realtime_ns + experiment->start_ns;
	struct cw_json *json = &writer->json;

	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "index", ++writer->nr_written);
	cw_json_uint(json, "virtual_speedup", speedup);
	cw_json_uint(json, "sampling_period", period_ns);
	cw_json_uint(json, "start_time", start_ns);
	cw_json_uint(json, "end_time", start_ns + duration_ns + delay_ns);
	cw_json_uint(json, "experiment_time", duration_ns + delay_ns);
	cw_json_uint(json, "batch_size", 1);
	cw_json_uint(json, "duration", duration_ns);
	cw_json_uint(json, "scaling_factor", 1);
	cw_json_uint(json, "selected", experiment->hits);
	cw_json_uint(json, "sample_delay", period_ns * speedup / 100);
	cw_json_real(json, "delay_scaling", speedup / 100.0);
	cw_json_uint(json, "total_delay", delay_ns);
	cw_json_uint(json, "global_delay", delay_ns);
	cw_json_open(json, "selection", '{');
	/* A candidate may have many addresses, so its number stands in. 0 marks a line. */
	cw_json_uint(json, "address", experiment->candidate);
	cw_json_uint(json, "symbol_address", is_line(candidate) ? 0 : experiment->candidate);
	write_info(json, candidate);
	cw_json_close(json, '}');
	write_point(json, pair->measure);
	cw_json_close(json, '}');
}

static void write_samples(struct cw_json *json, const struct cw_experiments *all)
{
	for (size_t id = 1; id < all->candidates.count; id++) {
		const struct cw_candidate *candidate = &all->candidates.items[id];

		if (!candidate->samples)
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "count", candidate->samples);
		cw_json_text(json, "location", candidate->name);
		write_info(json, candidate);
		cw_json_close(json, '}');
	}
}

/* rocprof-sys has no controls, and wants baselines for each candidate: each result comes with one.
 */
static void write_run(struct writer *writer, const cw_causal_pair_vec *pairs, uint32_t run)
{
	const struct cw_experiments *all = &writer->trace->experiments;
	struct cw_interval time = { UINT64_MAX, 0 };
	struct cw_json *json = &writer->json;

	cw_vec_each(experiment, &all->list)
		if (experiment->run == run)
			time = (struct cw_interval){ CW_MIN(time.first, experiment->start_ns),
				                     experiment->start_ns +
				                             experiment->elapsed_ns };
	writer->nr_written = 0;
	cw_json_open(json, NULL, '{');
	cw_json_uint(json, "startup_time",
	             writer->trace->realtime_ns + CW_MIN(time.first, time.last));
	cw_json_open(json, "experiments", '[');
	cw_vec_each(pair, pairs) {
		if (pair->experiment->run != run || !pair->experiment->candidate)
			continue;
		write_experiment(writer, pair, 0, pair->baseline_ns);
		write_experiment(writer, pair, pair->experiment->speedup,
		                 pair->baseline_ns * (1 - pair->effect));
	}
	cw_json_close(json, ']');
	cw_json_uint(json, "runtime", cw_excess(time.last, time.first));
	cw_json_open(json, "samples", '[');
	if (run == all->nr_runs)
		write_samples(json, all);
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static int compare_by_time(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_causal_pair *)left)->experiment,
	                ((const struct cw_causal_pair *)right)->experiment);
}

static void write_json(const struct cw_selection *selection, FILE *out)
{
	struct writer writer = { { out, .break_depth = 6 }, selection->trace };
	cw_causal_pair_vec pairs = cw_causal_pairs_find(selection);

	cw_sort_stable(pairs.items, pairs.count, sizeof(*pairs.items), compare_by_time);
	cw_json_open(&writer.json, NULL, '{');
	cw_json_open(&writer.json, cw_spelling->package, '{');
	cw_json_open(&writer.json, "causal", '{');
	cw_json_open(&writer.json, "records", '[');
	for (uint32_t run = 1; run <= selection->trace->experiments.nr_runs; run++)
		write_run(&writer, &pairs, run);
	cw_json_close(&writer.json, ']');
	while (writer.json.depth)
		cw_json_close(&writer.json, '}');
	cw_vec_free(&pairs);
}

bool cw_write_experiments(void)
{
	char *recording = cw_experiments_path(CW_RECORDING_SUFFIX);
	struct cw_files files = { 0 };
	struct cw_opened_input input;
	struct cw_error error;
	FILE *out;

	if (cw_input_open(&input, recording, &(struct cw_settings){ 0 }, &error)) {
		cw_files_fail(&files, &error);
	} else {
		if ((out = cw_files_open(&files, cw_experiments_path(".json")))) {
			write_json(&input.selection, out);
			cw_files_close(&files, 0, NULL);
		}
		if ((out = cw_files_open(&files, cw_experiments_path(".coz"))))
			cw_files_close(&files, cw_export_coz(&input.selection, out, &error),
			               &error);
		cw_write_metadata(&files, &input.trace, recording,
		                  CW_IS_ON(USE_PID) ? cw_path_keys.pid : -1);
		cw_input_close(&input);
	}
	cw_text_vec_free(&files.written);
	free(recording);
	return !files.has_failed;
}
