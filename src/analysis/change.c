#include "analysis/change.h"

#include <math.h>

/* A run's own estimate of its error takes its events as independent, so it gets a wide margin. */
#define OWN_DEVIATIONS 3

/* Student's t, two-sided. Past the table, Fisher's expansion is within 0.3%. */
static double t_quantile(enum cw_confidence confidence, uint32_t freedom)
{
	static const double normal[] = { 1.95996, 2.57583 };
	static const double first[][6] = { { 12.706, 4.303, 3.182, 2.776, 2.571, 2.447 },
		                           { 63.657, 9.925, 5.841, 4.604, 4.032, 3.707 } };
	double z = normal[confidence], n = freedom;

	if (freedom <= CW_COUNT(first[0]))
		return first[confidence][freedom - 1];
	return z + (pow(z, 3) + z) / (4 * n) +
	       (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * n * n) +
	       (3 * pow(z, 7) + 19 * pow(z, 5) + 17 * pow(z, 3) - 15 * z) / (384 * n * n * n);
}

static double mean_of(const struct cw_measures *side)
{
	return side->count ? side->sum / side->count : 0;
}

/* The variance is pooled, so that a side with one run borrows the other's. */
static double noise_between_runs(const struct cw_measures *a, const struct cw_measures *b,
                                 enum cw_confidence confidence)
{
	if (!a->count || !b->count || a->count + b->count < 3)
		return 0;

	uint32_t freedom = a->count + b->count - 2;
	double squares = fmax(a->sum_of_squares - a->sum * mean_of(a), 0) +
	                 fmax(b->sum_of_squares - b->sum * mean_of(b), 0);

	return t_quantile(confidence, freedom) *
	       sqrt(squares / freedom * (1.0 / a->count + 1.0 / b->count));
}

static double own_variance_of_mean(const struct cw_measures *side)
{
	return side->count ? side->own_variances / side->count / side->count : 0;
}

struct cw_change cw_change_between(const struct cw_measures sides[CW_NR_SIDES],
                                   enum cw_confidence confidence, double least_percent)
{
	const struct cw_measures *a = &sides[CW_BEFORE], *b = &sides[CW_AFTER];
	struct cw_change change = { mean_of(a), mean_of(b) };
	double within_runs =
		OWN_DEVIATIONS * sqrt(own_variance_of_mean(a) + own_variance_of_mean(b));

	change.noise = fmax(fmax(noise_between_runs(a, b, confidence), within_runs),
	                    change.before * least_percent / 100);
	if (fabs(change.after - change.before) > change.noise)
		change.verdict = change.after > change.before ? CW_SLOWER : CW_FASTER;
	return change;
}

double cw_change_percent(const struct cw_change *change)
{
	if (change->before > 0)
		return 100 * (change->after - change->before) / change->before;
	return change->after > 0 ? INFINITY : 0;
}

const char *cw_verdict_name(enum cw_verdict verdict)
{
	static const char *const names[] = { "same", "slower", "faster" };

	return names[verdict];
}
