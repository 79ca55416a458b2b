/* Whether a quantity differs between two sets of runs by more than its noise. */
#pragma once

#include "base/compiler.h"

enum cw_side { CW_BEFORE, CW_AFTER, CW_NR_SIDES };

/* One quantity over the runs of one side. All zeroes is none yet. */
struct cw_measures {
	double sum, sum_of_squares;
	double own_variances; /* summed: what each run says of its own value's error */
	uint32_t count;
};

enum cw_verdict { CW_SAME, CW_SLOWER, CW_FASTER };

struct cw_change {
	double before, after; /* means over the runs */
	double noise;         /* a difference up to this size means nothing */
	enum cw_verdict verdict;
};

/* A table asks for more, since some of its many rows would pass the lower test by chance. */
enum cw_confidence { CW_CONFIDENCE_95, CW_CONFIDENCE_99 };

static inline void cw_measures_add(struct cw_measures *measures, double value, double own_variance)
{
	measures->sum += value;
	measures->sum_of_squares += value * value;
	measures->own_variances += own_variance;
	measures->count++;
}

/* The noise is at least `least_percent` of the value before. A side with no runs has the value 0.
 */
struct cw_change cw_change_between(const struct cw_measures sides[CW_NR_SIDES],
                                   enum cw_confidence confidence, double least_percent);
/* Of the value before. Infinite for something new. */
double cw_change_percent(const struct cw_change *change);
const char *cw_verdict_name(enum cw_verdict verdict);
