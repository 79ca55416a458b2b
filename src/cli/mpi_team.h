/* A team of the processes that mpirun started. Its MPI library is loaded only then. */
#pragma once

#include "base/error.h"
#include "trace/team.h"

/*
 * Leaves `*team` NULL outside an MPI job. If there is a job but no library to join it with,
 * rank 0 is told so and works alone, and the other ranks get false: they have nothing to do.
 */
bool cw_mpi_team_join(struct cw_team **team);
void cw_mpi_team_leave(struct cw_team *team);
