/* Each OpenMP region's work, wait and imbalance. Memory follows the regions and their threads. */
#pragma once

#include "analysis/profile.h"
#include "format/openmp.h"

/* The instances of one parallel region that had a team of one size, in all processes. */
struct cw_openmp_region {
	uint32_t name, threads;
	uint64_t count, total_ns;
	uint64_t work_ns, wait_ns; /* of all threads: together, `threads` times the total */
	/* How much longer each instance's busiest thread worked than its average one. */
	uint64_t imbalance_ns;
	cw_u64_vec thread_work_ns;
	uint32_t busiest, idlest;
};

typedef CW_VEC(struct cw_openmp_region) cw_openmp_region_vec;

/* The most time first. */
cw_openmp_region_vec cw_openmp_regions(const struct cw_selection *selection);
void cw_openmp_regions_free(cw_openmp_region_vec *regions);

/* CW_OMP_NR_EVENTS for a name that is not OpenMP's. */
enum cw_openmp_event cw_openmp_event_of(const struct cw_span_name *name);
/* What follows the event in such a name: " @ function", or "". */
const char *cw_openmp_site_of(const struct cw_span_name *name);
/* A new array of the event of each name. */
uint8_t *cw_openmp_classify(const struct cw_trace *trace);
