/*
 * The annotations by which MPI calls are matched. Ranks are those of MPI_COMM_WORLD.
 *
 * A span or a note has at most one of the roles' keys. Its value counts from 1: the messages with
 * that sender, receiver, communicator and tag, or the collectives on that communicator. Every
 * process counts by itself, also while it is paused. 0 means that the number is not known.
 */
#pragma once

#define CW_MPI_ROLES(X)                                                 \
	X(SENT, "sent")                                                 \
	X(DELIVERED, "delivered") /* a non-blocking send is complete */ \
	X(POSTED, "posted")       /* a non-blocking receive begins */   \
	X(PROBED, "probed")                                             \
	X(RECEIVED, "received")                                         \
	X(COLLECTIVE, "collective")                                     \
	X(JOINED, "joined")     /* a non-blocking collective begins */  \
	X(FINISHED, "finished") /* and is complete */

#define CW_MPI_ROLE_CONSTANT(name, key) CW_MPI_##name,

enum cw_mpi_role { CW_MPI_ROLES(CW_MPI_ROLE_CONSTANT) CW_MPI_NR_ROLES };

/* A communicator's id is below this bit, which is set for an intercommunicator. The world's is 0.
 */
#define CW_MPI_INTERCOMM (INT64_C(1) << 40)

/* A call that takes this long, by the TSC or else in nanoseconds, leaves a note with its stack. */
#define CW_MPI_LONG_CALL_TICKS 30000u

/* As a peer or a root. */
enum { CW_MPI_ANY_RANK = -1, CW_MPI_NO_RANK = -2 };

/* The facts of a process. */
#define CW_FACT_JOB_SIZE "job.size"
#define CW_FACT_MPI_WORLD "mpi.world" /* the same for all in one MPI_COMM_WORLD */
#define CW_FACT_MPI_LIBRARY "mpi.library"
