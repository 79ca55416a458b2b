#include "import/causal.h"

#include "base/decimal.h"

static struct cw_experiments *experiments_of(const struct cw_causal_reader *reader)
{
	return &reader->builder->trace->experiments;
}

struct cw_causal_reader cw_causal_reader_of(struct cw_builder *builder)
{
	return (struct cw_causal_reader){ builder, .next_ns = builder->trace->wall_ns };
}

void cw_causal_forget_samples(struct cw_causal_reader *reader)
{
	cw_map_free(&reader->samples);
	reader->nr_samples = 0;
}

void cw_causal_end_run(struct cw_causal_reader *reader)
{
	struct cw_experiments *experiments = experiments_of(reader);
	const struct cw_map_slot *slot;

	if (!reader->is_in_run)
		return;
	for (size_t position = 0; (slot = cw_map_next(&reader->samples, &position));) {
		uint32_t id = cw_experiments_candidate(experiments, (const char *)slot->key);

		experiments->candidates.items[id].samples += slot->value;
	}
	experiments->nr_samples += reader->nr_samples;
	cw_causal_forget_samples(reader);
	reader->next_ns = CW_MAX(reader->next_ns, reader->run_start_ns + reader->runtime_ns);
	reader->builder->trace->wall_ns = reader->next_ns;
	reader->is_in_run = reader->has_experiment = false;
}

void cw_causal_begin_run(struct cw_causal_reader *reader)
{
	cw_causal_end_run(reader);
	experiments_of(reader)->nr_runs++;
	reader->is_in_run = true;
	reader->run_start_ns = reader->next_ns;
	reader->runtime_ns = 0;
}

static void find_file_and_line(struct cw_builder *builder, struct cw_candidate *candidate)
{
	const char *colon = strrchr(candidate->name, ':');
	int64_t line;

	if (colon && cw_decimal_parse(cw_slice_of(colon + 1), 0, &line)) {
		candidate->file =
			cw_builder_text(builder, cw_slice_between(candidate->name, colon));
		candidate->line = (uint32_t)line;
	}
}

void cw_causal_experiment(struct cw_causal_reader *reader, const char *name,
                          struct cw_experiment experiment)
{
	struct cw_experiments *experiments = experiments_of(reader);

	experiment.candidate = cw_experiments_candidate(experiments, name);
	experiment.run = experiments->nr_runs;
	experiment.start_ns = reader->next_ns;
	find_file_and_line(reader->builder, &experiments->candidates.items[experiment.candidate]);
	cw_experiments_add(experiments, experiment);
	reader->next_ns += experiment.elapsed_ns;
	reader->has_experiment = true;
}

static uint64_t last_duration_ns(const struct cw_causal_reader *reader)
{
	return cw_experiment_virtual_ns(cw_vec_last(&experiments_of(reader)->list));
}

void cw_causal_throughput(struct cw_causal_reader *reader, const char *name, uint64_t visits)
{
	cw_experiments_measure(
		experiments_of(reader),
		(struct cw_measure){ name, false, visits, last_duration_ns(reader) });
}

/* By Little's law, with the requests that were in flight at the end standing for the mean. */
void cw_causal_latency(struct cw_causal_reader *reader, const char *name, uint64_t arrivals,
                       uint64_t in_flight)
{
	cw_u128 ns = (cw_u128)in_flight * last_duration_ns(reader);

	cw_experiments_measure(
		experiments_of(reader),
		(struct cw_measure){ name, true, arrivals, (uint64_t)CW_MIN(ns, UINT64_MAX) });
}

void cw_causal_samples(struct cw_causal_reader *reader, const char *name, const char *alias,
                       uint64_t count)
{
	reader->nr_samples += count;
	if (count)
		cw_map_add(&reader->samples, (uintptr_t)name, count);
	if (count && alias && alias != name)
		cw_map_add(&reader->samples, (uintptr_t)alias, count);
}
