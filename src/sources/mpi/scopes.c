#include "sources/mpi/scopes.h"

#include "base/futex.h"
#include "runtime/runtime.h"
#include "sources/mpi/table.h"

struct known_group {
	uint64_t hash;
	struct cw_mpi_group *group;
};

static struct cw_mpi_table scopes = { sizeof(struct cw_mpi_scope) };
static struct cw_mpi_table groups = { sizeof(struct known_group) };

static struct cw_mpi_scope no_scope = { UINT64_MAX };

struct cw_mpi_scope *cw_mpi_last_scope = &no_scope;

/* The second half of the ranks is room to work in. */
static size_t group_bytes(int size)
{
	return sizeof(struct cw_mpi_group) + 2 * (size_t)size * sizeof(int);
}

static void discard(struct cw_mpi_group *group)
{
	if (group)
		cw_syscall(SYS_munmap, group, group_bytes(group->size));
}

/* NULL if there is no memory. */
static struct cw_mpi_group *read_group(cw_mpi_word comm, bool is_remote)
{
	cw_mpi_word members = 0, world = 0;
	int size = 0;

	(is_remote ? cw_mpi.Comm_remote_group : cw_mpi.Comm_group)(comm, &members);
	cw_mpi.Comm_group(cw_mpi.world, &world);
	cw_mpi.Group_size(members, &size);

	struct cw_mpi_group *group = cw_runtime_pages(group_bytes(size));

	if (group) {
		int *ranks = group->world_ranks;

		group->size = size;
		cw_mpi.Comm_rank(comm, &group->own_rank);
		for (int i = 0; i < size; i++)
			ranks[i] = ranks[size + i] = i;
		if (comm != cw_mpi.world)
			cw_mpi.Group_translate_ranks(members, size, ranks + size, world, ranks);
		for (int i = 0; i < size; i++)
			ranks[i] = ranks[i] < 0 ? CW_MPI_NO_RANK : ranks[i];
	}
	cw_mpi.Group_free(&members);
	cw_mpi.Group_free(&world);
	return group;
}

static uint64_t hash_group(const struct cw_mpi_group *group)
{
	return group ? cw_hash_bytes(group->world_ranks, (size_t)group->size * sizeof(int)) : 0;
}

static struct cw_mpi_group *group_of(cw_mpi_word comm)
{
	int is_inter = 0;

	cw_mpi.Comm_test_inter(comm, &is_inter);

	struct cw_mpi_group *group = read_group(comm, is_inter);
	struct cw_mpi_group *own_side = is_inter ? read_group(comm, false) : NULL;
	/* A sum, since the two sides must agree. */
	uint64_t hash = hash_group(group) + hash_group(own_side);
	struct known_group *known = group ? cw_mpi_table_add(&groups, hash) : NULL;

	discard(own_side);
	if (known && !known->group) {
		group->last_id = (int64_t)(hash % (CW_MPI_INTERCOMM / 2)) |
		                 (is_inter ? CW_MPI_INTERCOMM : 0);
		return known->group = group;
	}
	discard(group);
	return known ? known->group : NULL;
}

void cw_mpi_scope_add_like(cw_mpi_word handle, struct cw_mpi_group *group)
{
	struct cw_mpi_scope *scope = group ? cw_mpi_table_add(&scopes, handle) : NULL;

	cw_mpi_last_scope = &no_scope;
	if (scope)
		*scope = (struct cw_mpi_scope){ handle,
			                        handle == cw_mpi.world ? 0 : ++group->last_id,
			                        .group = group };
}

void cw_mpi_scope_add_comm(cw_mpi_word comm)
{
	if (comm != cw_mpi.no_comm)
		cw_mpi_scope_add_like(comm, group_of(comm));
}

struct cw_mpi_scope *cw_mpi_scope_find(cw_mpi_word handle)
{
	return cw_mpi_table_find(&scopes, handle);
}

struct cw_mpi_scope *cw_mpi_scope_meet(cw_mpi_word comm)
{
	if (!cw_mpi_scope_find(comm) && cw_mpi.is_running)
		cw_mpi_scope_add_comm(comm);

	struct cw_mpi_scope *scope = cw_mpi_scope_find(comm);

	cw_mpi_last_scope = scope ? scope : &no_scope;
	return scope;
}

void cw_mpi_scope_remove(cw_mpi_word handle)
{
	struct cw_mpi_scope *scope = cw_mpi_scope_find(handle);

	cw_mpi_last_scope = &no_scope;
	if (scope)
		cw_mpi_table_remove(&scopes, scope);
}
