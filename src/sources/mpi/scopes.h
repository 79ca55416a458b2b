/*
 * Communicators, windows and files. All who share one give it the same id with no word between
 * them: from the members' ranks, and from how many with those members were made before.
 */
#pragma once

#include "format/mpi_values.h"
#include "sources/mpi/library.h"

/* It lasts as long as the process. */
struct cw_mpi_group {
	int64_t last_id;
	int size;     /* of the other side, for an intercommunicator */
	int own_rank; /* on this side */
	int world_ranks[];
};

struct cw_mpi_scope {
	uint64_t handle;
	int64_t id; /* 0 for MPI_COMM_WORLD */
	int64_t nr_collectives;
	struct cw_mpi_group *group;
};

/* NULL if it is not known. It is valid until the next change. All of these need the lock. */
struct cw_mpi_scope *cw_mpi_scope_find(cw_mpi_word handle);
struct cw_mpi_scope *cw_mpi_scope_meet(cw_mpi_word comm);
void cw_mpi_scope_add_comm(cw_mpi_word comm);
/* One with the members of another. */
void cw_mpi_scope_add_like(cw_mpi_word handle, struct cw_mpi_group *group);
void cw_mpi_scope_remove(cw_mpi_word handle);

/* The last that was found, or one that is none. */
extern struct cw_mpi_scope *cw_mpi_last_scope __attribute__((visibility("hidden")));

/* As cw_mpi_scope_find(), for a valid communicator, which need not have been met before. */
CW_INLINE struct cw_mpi_scope *cw_mpi_scope_of_comm(cw_mpi_word comm)
{
	return cw_likely(cw_mpi_last_scope->handle == comm) ? cw_mpi_last_scope
	                                                    : cw_mpi_scope_meet(comm);
}

CW_INLINE int cw_mpi_world_rank(const struct cw_mpi_group *group, int rank)
{
	if (cw_likely((unsigned)rank < (unsigned)group->size))
		return group->world_ranks[rank];
	return rank == cw_mpi.abi.any_source ? CW_MPI_ANY_RANK : CW_MPI_NO_RANK;
}
