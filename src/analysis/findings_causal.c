/* What causal experiments have measured: the best thing to speed up, and signs of contention. */
#include <math.h>

#include "analysis/causal.h"
#include "analysis/findings_rules.h"

#define MIN_EFFECT_PERCENT 2

/* The curve of that kind with the largest effect; or NULL. */
static const struct cw_causal_curve *steepest(const cw_causal_curves *curves,
                                              enum cw_causal_verdict verdict)
{
	const struct cw_causal_curve *best = NULL;
	double sign = verdict == CW_CAUSAL_FALLS ? -1 : 1;

	cw_vec_each(curve, curves)
		if (curve->verdict == verdict &&
		    sign * cw_causal_headline(curve)->effect >= MIN_EFFECT_PERCENT &&
		    (!best ||
		     sign * curve->slope - curve->error > sign * best->slope - best->error))
			best = curve;
	return best;
}

/* What is at stake is the effect of the speed-up that it quotes. */
static struct cw_finding *add_curve(struct cw_inquiry *inquiry, const char *rule,
                                    const struct cw_causal_curve *curve)
{
	struct cw_causal_point point = cw_causal_quote(curve, cw_causal_headline(curve));
	double percent = fabs(point.effect), error = point.high - point.effect;
	struct cw_finding *finding = cw_add_finding(
		inquiry, rule,
		(uint64_t)((double)inquiry->selection->wall_ns * fmin(percent, 100) / 100));

	finding->function = curve->candidate->name;
	finding->file = curve->candidate->file;
	finding->line = curve->candidate->line;
	finding->evidence = cw_format(
		"In experiments that made it %u%% faster, the %s %s %s by %.0f%%, give "
		"or take %.0f.",
		point.speedup, curve->is_latency ? "latency of" : "time for each visit to",
		cw_brief(cw_text_basename(curve->progress)).text,
		curve->verdict == CW_CAUSAL_RISES ? "fell" : "rose", percent, fmax(error, 1));
	return finding;
}

/* A line is named by its file's whole path. */
static struct cw_brief_name name_of(const struct cw_finding *finding)
{
	bool is_line = *finding->file && cw_text_starts_with(finding->function, finding->file);

	return cw_brief(is_line ? cw_text_basename(finding->function) : finding->function);
}

void cw_find_in_experiments(struct cw_inquiry *inquiry)
{
	cw_causal_curves curves = cw_causal_curves_find(inquiry->selection);
	const struct cw_causal_curve *best = steepest(&curves, CW_CAUSAL_RISES);
	const struct cw_causal_curve *falling = steepest(&curves, CW_CAUSAL_FALLS);

	if (best) {
		struct cw_finding *finding = add_curve(inquiry, "causal-candidate", best);

		finding->title =
			cw_format("Speeding up %s would gain the most", name_of(finding).text);
		finding->advice =
			cw_strdup("Optimise this first, even if other code uses more CPU time. "
		                  "Then run the experiments again: the bottleneck will move.");
	}
	if (falling) {
		struct cw_finding *finding = add_curve(inquiry, "causal-contention", falling);

		finding->title =
			cw_format("Speeding up %s would slow the program: a sign of contention",
		                  name_of(finding).text);
		finding->advice =
			cw_strdup("Look for a lock, a barrier or shared data that this code "
		                  "fights over with other threads, and remove the fight.");
	}
	cw_causal_curves_free(&curves);
}
