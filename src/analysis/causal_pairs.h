/* Sets each experiment beside what it must be compared with. */
#pragma once

#include "trace/selection.h"

struct cw_causal_pair {
	const struct cw_experiment *experiment;
	const struct cw_measure *measure;
	uint32_t series;    /* numbers the progress points, in the order that they appear */
	double baseline_ns; /* for a visit, with no speed-up */
	double effect;      /* the share of that which the experiment saved */
	/* Its control's time for a visit over the baseline's: 1 if all time could be delayed. */
	double fidelity;
	bool shares_baseline; /* with all others of its candidate, as in other tools' profiles */
};

typedef CW_VEC(struct cw_causal_pair) cw_causal_pair_vec;

/*
 * Sorted by series, candidate and speed-up. Baselines are among them, with their own scatter as
 * their effect. Experiments with nothing to be compared with are left out.
 */
cw_causal_pair_vec cw_causal_pairs_find(const struct cw_selection *selection);
