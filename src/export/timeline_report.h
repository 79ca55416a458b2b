/* The outputs of `causeway timeline`. A failure to write shows in the stream's error flag. */
#pragma once

#include "analysis/timeline.h"
#include "export/json.h"

struct cw_timeline_report {
	const struct cw_timeline *timeline;
	const bool *is_shown; /* by resource */
	uint64_t max_rows;
	bool with_trace, with_legend, with_bandwidth;
};

/* In rpt's layout, to the column. */
int cw_timeline_print(const struct cw_timeline_report *report, FILE *out, struct cw_error *error);
/* Adds its keys to an open object. */
void cw_timeline_json(const struct cw_timeline_report *report, struct cw_json *json);
int cw_timeline_chrome(const struct cw_timeline_report *report, FILE *out, struct cw_error *error);
/* A line of the input, made harmless for a terminal, and a newline. */
void cw_timeline_print_line(struct cw_slice line, FILE *out);

static inline bool cw_timeline_shows(const struct cw_timeline_report *report,
                                     const struct cw_resource *resource)
{
	return resource->rows.count &&
	       report->is_shown[resource - report->timeline->resources.items];
}
