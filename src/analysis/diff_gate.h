/* The limits that --fail-above puts on a diff. */
#pragma once

#include "analysis/diff.h"

struct cw_diff_limit {
	char *span; /* "NAME" or "NAME:STATISTIC"; NULL for the elapsed time */
	double percent;
};

typedef CW_VEC(struct cw_diff_limit) cw_diff_limit_vec;

enum cw_gate_outcome { CW_GATE_PASSED, CW_GATE_SPARED_AS_NOISE, CW_GATE_FAILED };

struct cw_diff_gate {
	const struct cw_diff_span *span; /* NULL for the elapsed time */
	enum cw_span_statistic statistic;
	double limit_percent;
	struct cw_change change;
	enum cw_gate_outcome outcome;
};

typedef CW_VEC(struct cw_diff_gate) cw_diff_gate_vec;

/* Adds a gate for each span that a limit names. Fails if it names none that both sides have. */
int cw_diff_check(const struct cw_diff *diff, const cw_diff_limit_vec *limits,
                  cw_diff_gate_vec *gates, struct cw_error *error);
const char *cw_span_statistic_name(enum cw_span_statistic statistic);
