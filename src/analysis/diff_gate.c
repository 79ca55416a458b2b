#include "analysis/diff_gate.h"

const char *cw_span_statistic_name(enum cw_span_statistic statistic)
{
	static const char *const names[CW_NR_SPAN_STATISTICS] = { "total", "mean", "p99" };

	return names[statistic];
}

/* Only the spread between runs can excuse an excess: an assumed noise must not weaken a limit. */
static void add_gate(cw_diff_gate_vec *gates, struct cw_diff_gate gate,
                     const struct cw_measures measures[CW_NR_SIDES])
{
	struct cw_measures sides[CW_NR_SIDES] = { measures[CW_BEFORE], measures[CW_AFTER] };

	sides[CW_BEFORE].own_variances = sides[CW_AFTER].own_variances = 0;
	gate.change = cw_change_between(sides, CW_CONFIDENCE_95, 0);
	if (cw_change_percent(&gate.change) > gate.limit_percent)
		gate.outcome = gate.change.verdict ? CW_GATE_FAILED : CW_GATE_SPARED_AS_NOISE;
	cw_vec_push(gates, gate);
}

/* Which statistic of the span the text asks for; CW_NR_SPAN_STATISTICS if it names another span. */
static enum cw_span_statistic statistic_asked_of(const struct cw_diff_span *span, const char *text)
{
	struct cw_slice rest = cw_slice_of(text);
	enum cw_span_statistic statistic = 0;

	if (cw_slice_is(rest, span->name))
		return CW_SPAN_MEAN;
	if (!cw_slice_take_prefix(&rest, span->name) || !cw_slice_take_prefix(&rest, ":"))
		return CW_NR_SPAN_STATISTICS;
	while (statistic < CW_NR_SPAN_STATISTICS &&
	       !cw_slice_is(rest, cw_span_statistic_name(statistic)))
		statistic++;
	return statistic;
}

static int check_span(const struct cw_diff *diff, const struct cw_diff_limit *limit,
                      cw_diff_gate_vec *gates, struct cw_error *error)
{
	const struct cw_diff_span *one_sided = NULL;
	size_t nr_earlier = gates->count;

	cw_vec_each(span, &diff->spans) {
		enum cw_span_statistic statistic = statistic_asked_of(span, limit->span);

		if (statistic == CW_NR_SPAN_STATISTICS)
			continue;
		if (span->counts[CW_BEFORE] > 0 && span->counts[CW_AFTER] > 0)
			add_gate(gates, (struct cw_diff_gate){ span, statistic, limit->percent },
			         span->measures[statistic]);
		else
			one_sided = span;
	}
	if (gates->count > nr_earlier)
		return 0;
	if (one_sided)
		return cw_fail(error, "--fail-above: only the runs %s have a span \"%.200s\"",
		               one_sided->counts[CW_BEFORE] > 0 ? "before" : "after",
		               one_sided->name);
	return cw_fail(error,
	               "--fail-above: \"%.200s\" is not the name of a span, with or without "
	               ":mean, :p99 or :total",
	               limit->span);
}

/* A program that gave up early would pass for a quick one. */
static int check_endings(const struct cw_diff *diff, struct cw_error *error)
{
	cw_vec_each(run, &diff->runs) {
		bool is_usual = !run->failure_status;

		cw_vec_each(other, &diff->runs)
			is_usual |= other->side == CW_BEFORE &&
			            other->failure_status == run->failure_status;
		if (!is_usual)
			return cw_fail(error,
			               "--fail-above: the program in %s ended with status %d, "
			               "unlike the runs before, so its times cannot pass",
			               run->path, run->failure_status);
	}
	return 0;
}

int cw_diff_check(const struct cw_diff *diff, const cw_diff_limit_vec *limits,
                  cw_diff_gate_vec *gates, struct cw_error *error)
{
	int result = limits->count ? check_endings(diff, error) : 0;

	cw_vec_each(limit, limits) {
		if (!limit->span)
			add_gate(gates, (struct cw_diff_gate){ .limit_percent = limit->percent },
			         diff->total_measures[CW_DIFF_ELAPSED]);
		else if (!result)
			result = check_span(diff, limit, gates, error);
	}
	return result;
}
