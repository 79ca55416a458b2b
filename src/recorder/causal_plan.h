/*
 * Which experiment comes next. They come in rounds of one speed-up, each with its control at a
 * random place, so that a drift in the machine's speed cancels.
 */
#pragma once

#include "recorder/causal_candidates.h"

struct cw_planned {
	uint32_t slot; /* plus 1, or 0 */
	uint32_t speedup, round;
	double period_ns; /* of the first progress point, once that is known; else 0 */
};

typedef CW_VEC(struct cw_planned) cw_plan;

/* The earlier runs' experiments. */
cw_plan cw_plan_resume(const struct cw_candidates *candidates);
/* Candidates that have had no sample since `recent_ns` are passed over if others have. */
struct cw_planned cw_plan_next(const cw_plan *plan, const struct cw_candidates *candidates,
                               uint64_t recent_ns);
