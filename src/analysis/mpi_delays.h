/* Single waits: finding them, where they were, and who was behind them. For mpi_waits.c. */
#pragma once

#include "analysis/mpi_match.h"
#include "analysis/rows.h"

/* What waits are added up by. */
struct cw_mpi_place {
	uint32_t kind, name, region, stack;
	uint32_t process, cause; /* the latter a process too */
};

struct cw_mpi_delay {
	uint64_t start_ns, until_ns, end_ns; /* the call waited from its start until the second */
	uint64_t note_ns;                    /* of the note that gave the stack */
	uint32_t track;
	struct cw_mpi_place place;
};

typedef CW_ROWS(struct cw_mpi_delay) cw_mpi_delay_rows;

/* Gives the longer ones a stack. They are sorted by track and time, and of the tracks that
 * `selection` reads. */
void cw_mpi_find_callers(cw_mpi_delay_rows *delays, const struct cw_selection *selection);
/*
 * A rank that was late since it had to wait itself passes the blame on. Calls `blame` for each part
 * of each delay, with the cause of that part.
 */
void cw_mpi_trace_back(struct cw_mpi_delay *delays, size_t count,
                       void (*blame)(void *context, const struct cw_mpi_place *place,
                                     uint64_t count, uint64_t ns),
                       void *context);
