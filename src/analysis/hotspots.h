/* Samples, summed by function or by source line. Weights are in periods. */
#pragma once

#include "analysis/profile.h"

enum cw_hotspot_key {
	/* Self time goes to the function that has the code, as perf gives it. */
	CW_BY_FUNCTION,
	/* Self time goes to the innermost inlined function. */
	CW_BY_INLINED_FUNCTION,
	CW_BY_LINE,
};

struct cw_hotspot {
	struct cw_frame frame; /* a function's has the file, and the line with most self time */
	uint64_t self, total;
	bool is_inlined; /* wherever it was seen */
};

/* Most self time first. */
typedef CW_VEC(struct cw_hotspot) cw_hotspot_vec;

cw_hotspot_vec cw_hotspots(const struct cw_trace *trace, const struct cw_group *group,
                           enum cw_hotspot_key key);

/* What led to most of a marker's samples: the call that entered the kernel, and who made it. */
struct cw_marker_cause {
	uint32_t call, caller; /* functions, or 0 */
};

struct cw_marker_cause cw_marker_cause(const struct cw_trace *trace, const struct cw_group *group,
                                       enum cw_marker marker);
