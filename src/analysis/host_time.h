/* What a thread was doing in chosen stretches: exactly by its spans, and by samples within those.
 */
#pragma once

#include "analysis/activity.h"
#include "analysis/callers.h"

struct cw_host_sample {
	uint64_t ns;
	uint32_t step, stack, weight;
};

/* The CPU samples of an activity's threads, by step and then by time. */
struct cw_host_samples {
	CW_ROWS(struct cw_host_sample) rows;
	struct cw_callers callers;
};

void cw_host_samples_load(struct cw_host_samples *samples, const struct cw_activity *activity);
void cw_host_samples_free(struct cw_host_samples *samples);
/* The first of the step's samples. They end where the next step's begin. */
const struct cw_host_sample *cw_host_samples_of(const struct cw_host_samples *samples,
                                                uint32_t step);

struct cw_share {
	uint32_t name;     /* of a span; 0 if none was open */
	uint32_t function; /* 0 if no sample tells */
	uint64_t ns;
};

typedef CW_VEC(struct cw_share) cw_share_vec;

/* Most time first. */
void cw_shares_sort(cw_share_vec *shares);

/* Adds up time. All zeroes is an empty one. */
struct cw_tally {
	struct cw_map ns_by_name;
	struct cw_map weights; /* by name and function */
};

void cw_tally_add(struct cw_tally *tally, uint32_t name, uint64_t ns);
/* The part of a step between two times, which counts as `ns`. */
void cw_tally_add_step(struct cw_tally *tally, const struct cw_activity *activity,
                       struct cw_host_samples *samples, uint32_t step, struct cw_interval time,
                       uint64_t ns);
/* Splits time by function where no span was open or, with `splits_spans`, everywhere. Empties it.
 */
cw_share_vec cw_tally_finish(struct cw_tally *tally, const struct cw_trace *trace,
                             bool splits_spans);
