/* What the readers of other tools' causal profiles share. */
#pragma once

#include "import/builder.h"

struct cw_causal_reader {
	struct cw_builder *builder;
	uint64_t run_start_ns, runtime_ns; /* the runs are laid end to end */
	uint64_t next_ns;                  /* where the next experiment starts */
	bool is_in_run, has_experiment;
	/* By the name's pointer. Coz repeats its running totals, so only a run's last ones count.
	 */
	struct cw_map samples;
	uint64_t nr_samples;
};

struct cw_causal_reader cw_causal_reader_of(struct cw_builder *builder);
/* Ends the run before, if any. */
void cw_causal_begin_run(struct cw_causal_reader *reader);
void cw_causal_end_run(struct cw_causal_reader *reader);
void cw_causal_experiment(struct cw_causal_reader *reader, const char *name,
                          struct cw_experiment experiment);
/* Both are of the last experiment. */
void cw_causal_throughput(struct cw_causal_reader *reader, const char *name, uint64_t visits);
void cw_causal_latency(struct cw_causal_reader *reader, const char *name, uint64_t arrivals,
                       uint64_t in_flight);
/* `alias` is another name of the same place, or NULL. */
void cw_causal_samples(struct cw_causal_reader *reader, const char *name, const char *alias,
                       uint64_t count);
void cw_causal_forget_samples(struct cw_causal_reader *reader);
