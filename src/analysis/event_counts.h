/* What --events recorded: totals by region, and samples by function. */
#pragma once

#include "analysis/profile.h"

struct cw_region_events {
	uint32_t name;
	uint64_t total;
};

struct cw_event_counts {
	const char *name;
	CW_VEC(struct cw_region_events) regions; /* most first; each with the regions inside it */
	struct cw_group samples;                 /* has only stacks, weighed in events */
};

typedef CW_VEC(struct cw_event_counts) cw_event_counts_vec;

/* One for each event, in the order that they were asked for. */
cw_event_counts_vec cw_count_events(const struct cw_selection *selection);
void cw_event_counts_free(cw_event_counts_vec *events);
