/* The writers of a run's page. */
#pragma once

#include "analysis/profile.h"
#include "analysis/replay.h"
#include "analysis/span_rows.h"
#include "analysis/stack_series.h"
#include "base/spool.h"
#include "export/page_shell.h"

/* Of each flame graph. */
#define CW_PAGE_MAX_NODES 200000u

/* What the timeline draws as boxes. */
struct cw_page_spans {
	const struct cw_trace *trace;
	struct cw_span_rows rows;
	struct cw_spool details; /* a block's detail is an offset here, plus 1 */
	const struct cw_stack_series *launches;
};

/* Lanes of the rows that hold no spans. The critical path's names are tracks. */
#define CW_LANE_OF_POINTS UINT32_MAX
#define CW_LANE_OF_PATH (UINT32_MAX - 1)

/* Also adds the self time of the threads' spans to `series`. Free them even after a failure. */
int cw_page_spans_load(struct cw_page_spans *spans, const struct cw_profile *profile,
                       struct cw_stack_series *series, struct cw_error *error);
void cw_page_spans_add_path(struct cw_page_spans *spans, const struct cw_critical_path *path);
/* Merges more of them if they would take over `max_bytes`. */
int cw_page_add_spans(struct cw_page *page, struct cw_page_spans *spans, size_t max_bytes,
                      struct cw_error *error);
void cw_page_spans_free(struct cw_page_spans *spans);

int cw_page_add_counters(struct cw_page *page, const struct cw_profile *profile,
                         struct cw_error *error);
int cw_page_add_messages(struct cw_page *page, const struct cw_selection *selection,
                         struct cw_error *error);
void cw_page_add_series(struct cw_page *page, const char *name,
                        const struct cw_stack_series *series);

/* The source files that a page refers to. All zeroes is an empty list. */
struct cw_page_sources {
	struct cw_intern paths;
	struct cw_map weights; /* by id */
};

/* Where not all fit, those with the largest shares come first. */
void cw_page_sources_note(struct cw_page_sources *sources, const char *path, double share);
void cw_page_sources_note_series(struct cw_page_sources *sources,
                                 const struct cw_stack_series *series);
/* Returns how many could be read. */
size_t cw_page_add_sources(struct cw_page *page, const struct cw_page_sources *sources,
                           const struct cw_trace *trace);
void cw_page_sources_free(struct cw_page_sources *sources);

/* Adds nothing if the input has no counts. */
void cw_page_add_coverage(struct cw_page *page, const struct cw_selection *selection,
                          struct cw_page_sources *sources);
