/* `causeway report` and the summary after a run. */
#pragma once

#include <stdio.h>

#include "analysis/call_tree.h"

struct cw_report {
	const struct cw_profile *profile;
	FILE *out;
	bool tree, lines, inlined;
	cw_tree *span_trees; /* with `tree`: as cw_trees_of_spans() gives them */

	/* For text only */
	size_t max_rows; /* 0: all */
	size_t columns;  /* 0: names are never cut */
	bool colour, brief;
};

void cw_report_text(const struct cw_report *report);
void cw_report_json(const struct cw_report *report);
void cw_report_summary(const struct cw_report *report);
