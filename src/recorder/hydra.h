/*
 * MPICH's launcher, Hydra, ends a job when a rank dies of a signal or drops its connection, but not
 * when it exits with a failure before MPI_Init(). The other ranks would then wait there for ever.
 */
#pragma once

/* The rank's connection to it; -1 under any other launcher. */
int cw_hydra_connection(void);
/* For a rank that could not be started. */
void cw_hydra_abort_job(int status);
/* Does not return under Hydra. */
void cw_hydra_die_of(int signal_number);
