/* How far the samples can be trusted. */
#pragma once

#include "analysis/profile.h"

struct cw_stack_quality {
	uint64_t nr_walked, nr_truncated; /* leaves out samples that have only a marker */
};

struct cw_stack_quality cw_stack_quality(const struct cw_trace *trace,
                                         const struct cw_group *group);
/* Adds a problem for each thing that makes a notable share of the samples less useful. */
void cw_note_poor_stacks(struct cw_trace *trace, const struct cw_group *group);
