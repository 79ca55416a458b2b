/* Puts the parts of each MPI message and collective together, and says which call needed which. */
#pragma once

#include "analysis/mpi_events.h"

enum cw_mpi_wait_kind { CW_LATE_SENDER, CW_LATE_RECEIVER, CW_LATE_ARRIVAL, CW_NR_MPI_WAIT_KINDS };

/* A rank's part in a collective: two calls if it does not block. */
struct cw_mpi_member {
	const struct cw_mpi_event *arrival, *departure; /* the latter may be NULL */
};

/* The events last until the function returns. Any function may be NULL. */
struct cw_mpi_visitor {
	void (*message)(struct cw_mpi_visitor *visitor, const struct cw_mpi_event *send,
	                const struct cw_mpi_event *receive);
	/* The members come in the order of arrival. Returning true leaves out their needs. */
	bool (*collective)(struct cw_mpi_visitor *visitor, const struct cw_mpi_member *members,
	                   size_t count);
	/* The waiter could not have ended before the cause began, whether or not it had to wait. */
	void (*need)(struct cw_mpi_visitor *visitor, const struct cw_mpi_event *waiter,
	             const struct cw_mpi_event *cause, enum cw_mpi_wait_kind kind);

	uint64_t nr_messages, nr_unmatched; /* received with, and without, a send in the input */
};

/* If the selection is a team's, each member visits some of them. */
int cw_mpi_match(const struct cw_selection *selection, struct cw_mpi_visitor *visitor,
                 struct cw_error *error);

/* How far two ranks' clocks may disagree once they are aligned. */
#define CW_MPI_SLACK_NS 20000u
