/* The pieces that the text report and the summary share. */
#pragma once

#include "analysis/hotspots.h"
#include "export/report.h"

enum cw_style { CW_PLAIN, CW_BOLD, CW_DIM, CW_WARNING, CW_ALARM, CW_GOOD };

CW_PRINTF(3, 4)
void cw_print(const struct cw_report *report, enum cw_style style, const char *format, ...);
/* Text from the input, made harmless, and cut to what `used` columns leave. Returns the new `used`.
 */
size_t cw_print_name(const struct cw_report *report, enum cw_style style, const char *text,
                     size_t used);
/* A table's heading, after a blank line. */
CW_PRINTF(2, 3) void cw_print_heading(const struct cw_report *report, const char *format, ...);
/* How many of `count` rows to show. */
size_t cw_rows_to_show(const struct cw_report *report, size_t count);
void cw_print_left_out(const struct cw_report *report, size_t count);

/* Whether to leave a branch out of a tree that has too many to show. */
bool cw_is_too_slight(const struct cw_report *report, size_t nr_nodes, uint64_t part,
                      uint64_t whole);
void cw_print_branch_name(const struct cw_report *report, const char *name, uint32_t depth,
                          size_t used);
void cw_print_stack_tree(const struct cw_report *report, const struct cw_group *group);

/* The command, its times, and how it was sampled. */
void cw_print_overview(const struct cw_report *report);
void cw_print_problems(const struct cw_report *report, size_t max_count);
/* Each prints nothing if there is nothing, and returns the number of rows that it left out. */
size_t cw_print_hotspots(const struct cw_report *report, const struct cw_group *group,
                         enum cw_hotspot_key key);
size_t cw_print_spans(const struct cw_report *report, const struct cw_group *group,
                      bool of_devices);

static inline double cw_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
