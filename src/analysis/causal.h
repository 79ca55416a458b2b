/* From causal experiments to curves: what each speed-up would gain, and how sure that is. */
#pragma once

#include "trace/selection.h"

/* All in percent: by how much the time for a visit falls, with a 95% interval. */
struct cw_causal_point {
	uint32_t speedup, nr_experiments;
	double effect, low, high;
};

enum cw_causal_verdict {
	CW_CAUSAL_UNSURE, /* too little data to tell the others apart */
	CW_CAUSAL_FLAT,
	CW_CAUSAL_RISES,
	CW_CAUSAL_FALLS, /* a sign of contention */
};

/* One candidate against one progress point. */
struct cw_causal_curve {
	const struct cw_candidate *candidate;
	const char *progress;
	bool is_latency;
	double cpu_percent;  /* of the samples, callees included; negative if unknown */
	double slope, error; /* the effect of each percent of speed-up, give or take */
	enum cw_causal_verdict verdict;
	CW_VEC(struct cw_causal_point) points; /* by speed-up, from 0 */
};

/* By progress point, and for each the most promising first. */
typedef CW_VEC(struct cw_causal_curve) cw_causal_curves;

/* If a trace of causal runs gives none, a problem is added to it that says why. */
cw_causal_curves cw_causal_curves_find(const struct cw_selection *selection);
void cw_causal_curves_free(cw_causal_curves *curves);
/* The point that is worth quoting: the one nearest to 50%. */
const struct cw_causal_point *cw_causal_headline(const struct cw_causal_curve *curve);
/* What to say of it. Where one point alone could be noise, the trend through all says more. */
struct cw_causal_point cw_causal_quote(const struct cw_causal_curve *curve,
                                       const struct cw_causal_point *point);
const char *cw_causal_verdict_name(enum cw_causal_verdict verdict);
