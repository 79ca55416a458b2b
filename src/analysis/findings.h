/* The few things that are worth fixing, with the most time at stake first. */
#pragma once

#include "analysis/mpi_waits.h"
#include "analysis/openmp.h"
#include "analysis/ranks.h"

#define CW_MAX_FINDINGS 5u

/* Its texts are plain, and hold names from the input. None is NULL. */
struct cw_finding {
	const char *rule; /* stable, such as "hot-function" */
	char *title;      /* one line */
	char *evidence, *advice;
	/* Of elapsed time. No moment counts for two findings. */
	uint64_t at_stake_ns;

	/* The place in the source; "" and 0 where unknown. They last as long as the trace. */
	const char *function; /* or a region or a kernel, where the input has no stacks */
	const char *file;
	uint32_t line;
};

typedef CW_VEC(struct cw_finding) cw_findings;

/* Results that the caller has anyway, for the same selection. What is NULL is worked out anew. */
struct cw_known_results {
	const cw_openmp_region_vec *openmp;
	const struct cw_mpi_waits *mpi_waits;
	const struct cw_ranks *ranks;
};

/* `known` may be NULL. Only a team's leader calls it. Free them even after a failure. */
int cw_findings_compute(cw_findings *findings, const struct cw_profile *profile,
                        const struct cw_known_results *known, struct cw_error *error);
void cw_findings_free(cw_findings *findings);
/* Whether they would take over a second or so: those on a GPU need all spans in order. */
bool cw_findings_are_slow(const struct cw_profile *profile);
