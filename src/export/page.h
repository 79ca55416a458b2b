/* One HTML file that needs nothing else. A failure to write shows in the stream's error flag. */
#pragma once

#include <stdio.h>

#include "export/diff_report.h"

/* The start of every page, by which an old one is told from a user's own file. */
#define CW_PAGE_SIGNATURE "<!DOCTYPE html>\n<!-- Written by Causeway -->\n"

struct cw_page_options {
	bool omits_source;
	const char *region; /* as it was asked for; or NULL */
};

struct cw_page_outcome {
	uint64_t bytes;
	uint64_t cell_ns; /* spans shorter than this are merged; or 0 */
	size_t nr_source_files;
};

int cw_page_of_run(const struct cw_selection *selection, const struct cw_page_options *options,
                   FILE *out, struct cw_page_outcome *outcome, struct cw_error *error);
/* Needs the trees. */
void cw_page_of_diff(const struct cw_diff_report *report);
