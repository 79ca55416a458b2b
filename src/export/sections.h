/* The parts of `causeway report` that only some inputs have, each with its own pass over the
 * events. */
#pragma once

#include "export/json.h"
#include "export/report.h"

struct cw_report_section {
	/* Leaves `*state` NULL if the input has nothing for it, and finds that out without reading.
	 */
	int (*compute)(void **state, const struct cw_profile *profile, struct cw_error *error);
	/* With `report->brief` it is for the summary after a run: a few lines at most. */
	void (*print)(const struct cw_report *report, const void *state);
	/* Writes its keys, empty ones if `state` is NULL. */
	void (*write_json)(struct cw_json *json, const struct cw_report *report, const void *state);
	void (*free)(void *state);
	/* Spares the findings working the same out again. May be NULL. */
	void (*share)(const void *state, struct cw_known_results *known);
};

extern const struct cw_report_section cw_causal_section, cw_openmp_section, cw_mpi_section,
	cw_locks_section, cw_events_section, cw_functions_section, cw_coverage_section;

/* Fills in `report->sections` and `report->findings`. Free them even after a failure. */
int cw_sections_compute(struct cw_report *report, struct cw_error *error);
void cw_sections_print(const struct cw_report *report);
void cw_sections_json(struct cw_json *json, const struct cw_report *report);
void cw_sections_free(struct cw_report *report);
