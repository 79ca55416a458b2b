/*
 * The figures of HCC's rpt. A resource is a GPU, or DATA for all copies. An operation's critical
 * time is what it adds to the time that its resource is busy.
 */
#pragma once

#include "analysis/roi.h"

struct cw_timeline_request {
	const char *roi_start, *roi_stop; /* may be NULL */
	cw_u64_vec gap_bounds_us;         /* ascending; at least one */
	bool without_barriers, without_gaps, with_text;
};

struct cw_timeline_row {
	const char *name, *type;
	uint64_t calls, total_ns, min_ns, max_ns; /* of critical time */
	/* Of those that have a size and a duration. */
	uint64_t bytes, transfer_ns;
	double min_gb_per_s, max_gb_per_s;
};

struct cw_resource {
	char *name;
	uint32_t device; /* 0 for DATA */
	uint64_t busy_ns;
	CW_VEC(struct cw_timeline_row) rows; /* largest first; none if it is idle in the ROI */
};

/* An operation in the region of interest. */
struct cw_timeline_step {
	const struct cw_timeline_operation *operation;
	struct cw_text_block text;
	const struct cw_resource *resource;
	uint64_t critical_ns, gap_ns; /* the gap is before it */
	size_t gap_bucket;
};

struct cw_timeline {
	const struct cw_trace *trace;
	const struct cw_timeline_request *request;
	struct cw_timeline_order order;
	struct cw_roi_point start, stop;

	/* Places in the order. Without a stop point, `last` is in the ROI; with one, it is not. */
	uint64_t first_index, end_index;
	struct cw_timeline_operation first, last;
	struct cw_text_block last_text; /* that no operation follows, if the ROI runs to the end */
	uint64_t roi_ns;

	struct {
		uint64_t count, busy_ns, first_ns, last_ns;
	} work;                               /* kernels, copies and memsets */
	CW_VEC(struct cw_resource) resources; /* GPUs in order, then DATA */
	cw_u32_vec resources_by_device;
	cw_text_vec gap_names;
};

/* Checks the request, so that a slip is reported before a long read. Free it even after a failure.
 */
int cw_timeline_init(struct cw_timeline *timeline, const struct cw_timeline_request *request,
                     struct cw_error *error);
int cw_timeline_compute(struct cw_timeline *timeline, const struct cw_selection *selection,
                        struct cw_error *error);
int cw_timeline_replay(const struct cw_timeline *timeline,
                       void (*visit)(void *context, const struct cw_timeline_step *step),
                       void *context, struct cw_error *error);
void cw_timeline_free(struct cw_timeline *timeline);

const struct cw_resource *cw_timeline_resource(const struct cw_timeline *timeline,
                                               const struct cw_timeline_operation *operation);
/* Its category, or "copyslo" as in a log. */
const char *cw_timeline_type(const struct cw_timeline *timeline,
                             const struct cw_timeline_operation *operation);
