#include "trace/recording_experiments.h"

#include "format/causal.h"

static const char *read_text(struct cw_trace *trace, struct cw_cursor *in)
{
	return cw_trace_text(trace, cw_read_blob(in));
}

bool cw_read_candidates(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	struct cw_experiments *experiments = &trace->experiments;
	const char *obstacle = read_text(trace, in);

	if (!file->causal_run)
		file->causal_run = ++experiments->nr_runs;
	experiments->obstacle = *obstacle ? obstacle : NULL;
	experiments->nr_samples += cw_read_varint(in);
	for (uint64_t count = cw_read_varint(in); count && !in->failed; count--) {
		uint64_t slot = cw_read_varint(in);
		const char *name = read_text(trace, in), *source = read_text(trace, in);
		uint64_t line = cw_read_varint(in), samples = cw_read_varint(in);
		uint64_t idle_ns = cw_read_varint(in);

		if (in->failed || slot >= CW_MAX_CANDIDATES)
			return false;

		uint32_t id = cw_experiments_candidate(experiments, name);
		struct cw_candidate *candidate = &experiments->candidates.items[id];

		*cw_vec_at(&file->candidates, slot) = id;
		candidate->file = source;
		candidate->line = (uint32_t)line;
		candidate->samples += samples;
		candidate->idle_ns += idle_ns;
	}
	return true;
}

bool cw_read_experiment(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	struct cw_experiments *experiments = &trace->experiments;
	uint64_t slot = cw_read_varint(in), speedup = cw_read_varint(in);
	struct cw_experiment experiment = { slot ? cw_recording_id(&file->candidates, slot - 1) : 0,
		                            (uint32_t)speedup, file->causal_run };

	experiment.round = (uint32_t)cw_read_varint(in);
	experiment.start_ns = cw_read_varint(in);
	experiment.elapsed_ns = cw_read_varint(in);
	experiment.delay_ns = cw_read_varint(in);
	experiment.hits = cw_read_varint(in);
	if (in->failed || speedup > 100 || (slot && !experiment.candidate))
		return false;
	cw_experiments_add(experiments, experiment);
	for (uint64_t count = cw_read_varint(in); count && !in->failed; count--) {
		struct cw_measure measure = { read_text(trace, in) };

		measure.is_latency = cw_read_varint(in);
		measure.visits = cw_read_varint(in);
		measure.ns = cw_read_varint(in);
		if (!in->failed)
			cw_experiments_measure(experiments, measure);
	}
	return true;
}
