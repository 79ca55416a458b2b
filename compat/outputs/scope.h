/* Which events the settings ask for. Causeway has one window for all, so the outputs apply these.
 */
#pragma once

#include "trace/selection.h"

/* Closed for the delay, then open for the duration, and all that `repeats` times. */
struct cw_window {
	uint64_t delay_ns, duration_ns; /* a duration of 0 never ends */
	uint64_t repeats;
};

struct cw_sample_scope {
	struct cw_window window;
	cw_interval_vec threads; /* empty for all */
};

struct cw_scope {
	CW_VEC(struct cw_window) windows; /* of spans, one after another; none is the whole run */
	struct cw_sample_scope running, blocked;
	bool has_category[CW_NR_CATEGORIES];
	bool has_samples, has_metrics;
	bool has_parameters; /* in the names of traced functions */
};

int cw_scope_load(struct cw_scope *scope, struct cw_error *error);
bool cw_scope_has_time(const struct cw_scope *scope, uint64_t ns);
bool cw_scope_has_sample(const struct cw_sample_scope *scope, uint32_t thread, uint64_t ns);
bool cw_scope_has_name(const struct cw_scope *scope, const struct cw_span_name *name);
/* The time that must be recorded. `last` is UINT64_MAX if it has no end. */
struct cw_interval cw_scope_hull(const struct cw_scope *scope);
/* What rocprof-sys calls it. */
const char *cw_scope_category_name(enum cw_category category);
