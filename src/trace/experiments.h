/* A trace's causal experiments: few enough to be held in memory. */
#pragma once

#include "base/intern.h"

/* A function or a line that an experiment may speed up. */
struct cw_candidate {
	const char *name, *file; /* the file is "" if unknown */
	uint32_t line;
	uint64_t samples; /* with it anywhere in the stack */
	uint64_t idle_ns; /* the length of the experiments, on any candidate, that it did not run in
	                   */
};

/* What an experiment saw of one progress point. Times have the delays taken out. */
struct cw_measure {
	const char *name; /* equal names are equal pointers */
	bool is_latency;
	uint64_t visits; /* or requests that ended */
	uint64_t ns;     /* that those visits took; for latency, summed over all requests */
};

/*
 * With no speed-up it is a baseline. With a speed-up and no candidate it is a control: it delays
 * as the others of its round do and spares nothing, so it shows what the delays alone do.
 */
struct cw_experiment {
	uint32_t candidate;
	uint32_t speedup; /* in percent */
	uint32_t run, round;
	uint64_t start_ns, elapsed_ns, delay_ns;
	uint64_t hits; /* samples in the candidate */
	uint32_t first_measure, nr_measures;
};

struct cw_experiments {
	CW_VEC(struct cw_experiment) list; /* in the order that they ran */
	CW_VEC(struct cw_measure) measures;
	CW_VEC(struct cw_candidate) candidates; /* from item 1 on */
	uint64_t nr_samples;                    /* of which candidates' samples are a share */
	uint32_t nr_runs;
	const char *obstacle; /* why the last run made no experiments; or NULL */
	struct cw_map candidate_ids;
};

static inline uint64_t cw_experiment_virtual_ns(const struct cw_experiment *experiment)
{
	return cw_excess(experiment->elapsed_ns, experiment->delay_ns);
}

/* For readers. Equal names get one id. The name must be one of the trace's texts. */
uint32_t cw_experiments_candidate(struct cw_experiments *experiments, const char *name);
void cw_experiments_add(struct cw_experiments *experiments, struct cw_experiment experiment);
/* To the experiment that was added last. */
void cw_experiments_measure(struct cw_experiments *experiments, struct cw_measure measure);
void cw_experiments_free(struct cw_experiments *experiments);
