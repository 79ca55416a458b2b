/* All that a diff keeps of one run. Names and modules are ids in the diff's texts. */
#pragma once

#include "analysis/diff.h"

struct cw_function_summary {
	uint32_t name, module;
	uint64_t self, total; /* periods */
	bool lacks_symbol;
};

struct cw_span_summary {
	uint32_t name;
	enum cw_category category;
	uint64_t count;
	double values[CW_NR_SPAN_STATISTICS], variances[CW_NR_SPAN_STATISTICS];
};

struct cw_diff_summary {
	uint64_t period_ns;
	double totals[CW_NR_DIFF_TOTALS];
	CW_VEC(struct cw_function_summary) functions;
	CW_VEC(struct cw_span_summary) spans;
	cw_tree call_tree, span_tree; /* labelled with names */
};

void cw_diff_summary_free(struct cw_diff_summary *summary);
