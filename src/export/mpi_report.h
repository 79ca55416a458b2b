/* The section of a report on a job's ranks, and on what they waited for in MPI. */
#pragma once

#include "analysis/mpi_waits.h"
#include "analysis/ranks.h"
#include "export/sections.h"

struct cw_mpi_report {
	struct cw_ranks ranks;
	struct cw_mpi_waits waits;
	const char *library; /* NULL without MPI */
};

const char *cw_mpi_wait_kind_name(enum cw_mpi_wait_kind kind);
void cw_mpi_report_text(const struct cw_report *report, const void *state);
