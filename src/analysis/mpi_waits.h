/*
 * The time that MPI calls spent waiting for other ranks: from a call's start to the start of the
 * last call that it needed.
 */
#pragma once

#include "analysis/mpi_match.h"

struct cw_rank_time {
	int32_t rank;
	uint64_t ns;
};

/* The waits of one kind at one place in the program. */
struct cw_mpi_wait_total {
	enum cw_mpi_wait_kind kind;
	uint32_t name, region; /* the call's, and that of the span around it */
	uint32_t stack;        /* one of those that end in the caller; 0 for short calls */
	uint64_t count, lost_ns;
	CW_VEC(struct cw_rank_time) causes; /* most first */
};

struct cw_mpi_waits {
	CW_VEC(struct cw_mpi_wait_total) totals; /* most time first */
	struct cw_map waited_ns, caused_ns;      /* by rank */
	uint64_t lost_ns, nr_messages, nr_unmatched;
};

/* All members of the trace's team call it, and the leader has the result. Free it in any case. */
int cw_mpi_waits_compute(struct cw_mpi_waits *waits, const struct cw_selection *selection,
                         struct cw_error *error);
void cw_mpi_waits_free(struct cw_mpi_waits *waits);
