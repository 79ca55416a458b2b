/* Totals over a selection's events. Memory follows the number of distinct things, not of events. */
#pragma once

#include "analysis/distribution.h"
#include "trace/selection.h"

enum cw_grouping { CW_BY_NOTHING, CW_BY_PROCESS, CW_BY_THREAD, CW_BY_RANK };

struct cw_span_total {
	uint32_t name;
	uint32_t shape; /* of the longest */
	uint64_t children_ns, bytes;
	struct cw_distribution durations;
};

struct cw_point_total {
	uint32_t name;
	uint64_t counts[CW_NR_POINT_KINDS];
	cw_u128 time_sums[CW_NR_POINT_KINDS];
	uint64_t first_ns, last_ns;
};

struct cw_counter_total {
	uint32_t track;
	uint64_t count, last_ns;
	double min, max, last;
};

/* The whole selection, or one process, track or rank of it. */
struct cw_group {
	uint32_t key;        /* the process, the track, or the rank plus 1 */
	uint64_t nr_samples; /* in periods */
	struct cw_map stack_weights;
	CW_VEC(struct cw_span_total *) spans; /* most time first */
	CW_VEC(struct cw_point_total *) points;
	struct cw_map spans_by_name, points_by_name;
};

struct cw_profile {
	const struct cw_selection *selection;
	enum cw_grouping grouping;
	uint32_t *thread_tracks; /* by track: that of the thread that it belongs to, or itself */
	struct cw_group whole;
	CW_VEC(struct cw_group *) groups;         /* most samples first */
	CW_VEC(struct cw_counter_total) counters; /* by track */
};

/* All members of the trace's team call it, and the leader has the result. */
void cw_profile_compute(struct cw_profile *profile, const struct cw_selection *selection,
                        enum cw_grouping grouping);
/* The key of the group that has the track's events. */
uint32_t cw_group_key(const struct cw_profile *profile, uint32_t track);
void cw_profile_free(struct cw_profile *profile);

static inline uint64_t cw_span_self_ns(const struct cw_span_total *span)
{
	return cw_excess(span->durations.total, span->children_ns);
}

/*
 * By Little's law, which needs no pairing of begins with ends. A request that lacks either is
 * counted from the first point or up to the last. 0 if nothing ended.
 */
uint64_t cw_point_mean_latency_ns(const struct cw_point_total *point);
