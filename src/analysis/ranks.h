/* How evenly a job's ranks share each span's and each function's time. */
#pragma once

#include "trace/selection.h"

/* A rank that has none of it counts as 0. */
struct cw_spread {
	uint32_t id; /* a span's name, or a function */
	uint64_t min_ns, max_ns, total_ns;
	int32_t min_rank, max_rank;
};

typedef CW_VEC(struct cw_spread) cw_spread_vec;

struct cw_ranks {
	cw_u32_vec numbers;             /* in order */
	cw_spread_vec spans, functions; /* the highest maximum first; a function's own time */
	struct cw_map mpi_ns;           /* by rank */
};

/* The selection's ranks, in order. */
cw_u32_vec cw_ranks_list(const struct cw_selection *selection);
/* All members of the trace's team call it, and the leader has the result. */
void cw_ranks_compute(struct cw_ranks *ranks, const struct cw_selection *selection);
void cw_ranks_free(struct cw_ranks *ranks);
