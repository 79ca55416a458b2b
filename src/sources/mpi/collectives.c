/* Calls on a whole communicator, window or file, and those that need no matching. */
#include "sources/mpi/messages.h"

enum reach { OWN_PART, EVERY_RANK, EVERY_NEIGHBOUR };

/* A file is a pointer in either interface. NULL if it is not known. */
CW_INLINE struct cw_mpi_scope *scope_of(const struct cw_mpi_call *call)
{
	if (cw_mpi_place(call, CW_ARG_COMM))
		return cw_mpi_scope_of_comm(cw_mpi_handle(cw_mpi_argument(call, CW_ARG_COMM)));
	return cw_mpi_scope_find(cw_mpi_place(call, CW_ARG_FILE)
	                                 ? cw_mpi_argument(call, CW_ARG_FILE)
	                                 : cw_mpi_handle(cw_mpi_argument(call, CW_ARG_WINDOW)));
}

/* From whichever of the two arguments the function has; else 0. */
static cw_mpi_word pointed_handle(const struct cw_mpi_call *call, int handle, int file)
{
	if (cw_mpi_argument(call, file))
		return *(const cw_mpi_word *)cw_mpi_argument(call, file);
	return cw_mpi_argument(call, handle) ? cw_mpi_handle_at(cw_mpi_argument(call, handle), 0)
	                                     : 0;
}

/* `group` is that of the call's own scope, or NULL. */
static void add_new_scope(const struct cw_mpi_call *call, struct cw_mpi_group *group)
{
	cw_mpi_word comm = pointed_handle(call, CW_ARG_NEW_COMM, CW_ARG_NEW_FILE);
	cw_mpi_word window = pointed_handle(call, CW_ARG_NEW_WINDOW, CW_ARG_NEW_FILE);

	/* A copy that is still being made may not be asked for its members. */
	if (window || (comm && cw_mpi_place(call, CW_ARG_REQUESTS)))
		cw_mpi_scope_add_like(window ? window : comm, group);
	else if (comm && cw_mpi.is_running)
		cw_mpi_scope_add_comm(comm);
}

static int count_neighbours(cw_mpi_word comm, int own_rank)
{
	enum { DISTRIBUTED = 3 };
	int cartesian = cw_mpi.abi.is_mpich ? 2 : 1, kind = 0, count = 0, unused;

	cw_mpi.Topo_test(comm, &kind);
	if (kind == cartesian)
		cw_mpi.Cartdim_get(comm, &count);
	else if (kind == DISTRIBUTED)
		cw_mpi.Dist_graph_neighbors_count(comm, &unused, &count, &unused);
	else
		cw_mpi.Graph_neighbors_count(comm, own_rank, &count);
	return kind == cartesian ? 2 * count : count;
}

CW_INLINE int64_t part_bytes(const struct cw_mpi_call *call, int side, int part)
{
	cw_mpi_word counts = cw_mpi_argument(call, CW_ARG_COUNTS + side);
	cw_mpi_word types = cw_mpi_argument(call, CW_ARG_TYPES + side);

	if (!counts)
		return cw_mpi_side_bytes(call, side);
	return cw_mpi_bytes(call->function->has_large_counts ? ((const int64_t *)counts)[part]
	                                                     : ((const int *)counts)[part],
	                    types ? cw_mpi_handle_at(types, (size_t)part)
	                          : cw_mpi_argument(call, CW_ARG_TYPE + side));
}

/* Reads only the arguments that MPI reads on this rank: the others may hold anything. */
CW_INLINE int64_t collective_bytes(const struct cw_mpi_call *call, const struct cw_mpi_scope *scope,
                                   enum reach reach)
{
	bool is_in_place = cw_mpi_argument(call, CW_ARG_BUFFER) == cw_mpi.abi.in_place;
	int side = is_in_place ? CW_ARG_OTHER_SIDE : 0, own_rank = scope->group->own_rank;
	int64_t bytes = 0;

	/* On the root's side of an intercommunicator. */
	if (cw_mpi_int(call, CW_ARG_ROOT) < 0)
		return 0;
	if (reach == OWN_PART)
		return part_bytes(call, side, own_rank);

	int count = reach == EVERY_RANK ? scope->group->size
	                                : count_neighbours(scope->handle, own_rank);

	if (!cw_mpi_place(call, CW_ARG_COUNTS))
		return count ? count * cw_mpi_side_bytes(call, side) : 0;
	for (int part = 0; part < count; part++)
		bytes += part_bytes(call, side, part);
	return bytes;
}

CW_INLINE int trace_collective(struct cw_mpi_call *call, enum reach reach)
{
	bool is_blocking = !cw_mpi_place(call, CW_ARG_REQUESTS);
	struct cw_mpi_message part = { is_blocking ? CW_MPI_COLLECTIVE : CW_MPI_JOINED,
		                       CW_MPI_NO_RANK };
	int result = cw_mpi_call_real(call);

	if (result)
		return cw_mpi_leave_bare(result);
	cw_mpi_lock();

	struct cw_mpi_scope *scope = scope_of(call);
	struct cw_mpi_group *group = scope ? scope->group : NULL;

	if (scope) {
		int root = cw_mpi_int(call, CW_ARG_ROOT);

		if (cw_mpi_place(call, CW_ARG_ROOT) && root >= 0)
			part.peer = cw_mpi_world_rank(group, root);
		part.comm = scope->id;
		part.bytes = collective_bytes(call, scope, reach);
		part.number = ++scope->nr_collectives;
		if (!is_blocking)
			cw_mpi_request_add(call, &part);
	}
	if (cw_unlikely(call->function->makes_scope))
		add_new_scope(call, group);
	cw_mpi_unlock();
	if (!group)
		return cw_mpi_leave_bare(0);
	cw_values_leave_in_place(CW_MPI_COLLECTIVE_VALUES(&part));
	return 0;
}

int cw_mpi_collective(struct cw_mpi_call *call)
{
	return trace_collective(call, OWN_PART);
}

int cw_mpi_all_to_all(struct cw_mpi_call *call)
{
	return trace_collective(call, EVERY_RANK);
}

int cw_mpi_to_neighbours(struct cw_mpi_call *call)
{
	return trace_collective(call, EVERY_NEIGHBOUR);
}

/* Forgotten first, since another thread may be given the handle before the call returns. */
int cw_mpi_free_scope(struct cw_mpi_call *call)
{
	cw_mpi_word handle = pointed_handle(
		call,
		cw_mpi_place(call, CW_ARG_FREED_COMM) ? CW_ARG_FREED_COMM : CW_ARG_FREED_WINDOW,
		CW_ARG_FREED_FILE);
	struct cw_mpi_message part = { CW_MPI_COLLECTIVE, CW_MPI_NO_RANK };

	cw_mpi_lock();

	const struct cw_mpi_scope *scope = cw_mpi_scope_find(handle);

	if (scope && handle != cw_mpi.world) {
		part.comm = scope->id;
		part.number = scope->nr_collectives + 1;
		cw_mpi_scope_remove(handle);
	}
	cw_mpi_unlock();

	int result = cw_mpi_call_real(call);

	if (!part.number)
		return cw_mpi_leave_bare(result);
	cw_values_leave_in_place(CW_MPI_COLLECTIVE_VALUES(&part));
	return result;
}

int cw_mpi_plain(struct cw_mpi_call *call)
{
	int result = cw_mpi_call_real(call);

	if (result)
		return cw_mpi_leave_bare(result);
	cw_mpi_lock();

	const struct cw_mpi_scope *scope = scope_of(call);
	bool has_scope = scope, has_peer = scope && cw_mpi_place(call, CW_ARG_PEER);
	int peer = has_peer ? cw_mpi_world_rank(scope->group, cw_mpi_int(call, CW_ARG_PEER)) : 0;
	int64_t comm = scope ? scope->id : 0, bytes = 0;

	if (call->function->makes_scope)
		add_new_scope(call, NULL);
	cw_mpi_unlock();
	/* An atomic operation has a type but no count. */
	if (cw_mpi_place(call, CW_ARG_TYPE) && peer != CW_MPI_NO_RANK)
		bytes = cw_mpi_place(call, CW_ARG_COUNT)
		                ? cw_mpi_side_bytes(call, 0)
		                : cw_mpi_bytes(1, cw_mpi_argument(call, CW_ARG_TYPE));
	if (has_peer)
		cw_values_leave_in_place(CW_MPI_VALUES(cw_mpi_keys.transfer, peer, comm, bytes));
	else if (has_scope)
		cw_values_leave_in_place(CW_MPI_VALUES(cw_mpi_keys.scope, comm, bytes));
	else if (bytes)
		cw_values_leave_in_place(CW_MPI_VALUES(cw_mpi_keys.bytes, bytes));
	else
		cw_span_leave();
	return 0;
}
