/* `causeway report` and the summary after a run. */
#pragma once

#include <stdio.h>

#include "analysis/call_tree.h"
#include "analysis/findings.h"
#include "analysis/gpu_time.h"
#include "analysis/training_steps.h"

struct cw_report {
	const struct cw_profile *profile;
	FILE *out;
	bool tree, lines, inlined;
	cw_tree *span_trees;                /* with `tree`: as cw_trees_of_spans() gives them */
	const struct cw_gpu_time *gpu_time; /* but for the summary */
	const cw_training_steps *steps;     /* likewise */
	void **sections;                    /* from cw_sections_compute() */
	cw_findings findings;               /* likewise */

	/* For text only */
	size_t max_rows; /* 0: all */
	size_t columns;  /* 0: names are never cut */
	bool colour, brief;
	bool weighs_gpu_time; /* stacks are those of launches, not of samples */
};

void cw_report_text(const struct cw_report *report);
void cw_report_json(const struct cw_report *report);
void cw_report_summary(const struct cw_report *report);
