/* The MPI library that this process has loaded. */
#pragma once

#include "format/mpi_abi.h"
#include "format/records.h"

/* What we ask of the library. None of it communicates. */
#define CW_MPI_QUERIES(X)                                                              \
	X(Cartdim_get, (cw_mpi_word comm, int *count))                                 \
	X(Comm_group, (cw_mpi_word comm, cw_mpi_word * group))                         \
	X(Comm_rank, (cw_mpi_word comm, int *rank))                                    \
	X(Comm_remote_group, (cw_mpi_word comm, cw_mpi_word * group))                  \
	X(Comm_size, (cw_mpi_word comm, int *size))                                    \
	X(Comm_test_inter, (cw_mpi_word comm, int *is_inter))                          \
	X(Dist_graph_neighbors_count, (cw_mpi_word comm, int *in, int *out, int *any)) \
	X(Get_library_version, (char *text, int *length))                              \
	X(Graph_neighbors_count, (cw_mpi_word comm, int rank, int *count))             \
	X(Group_free, (cw_mpi_word * group))                                           \
	X(Group_size, (cw_mpi_word group, int *size))                                  \
	X(Group_translate_ranks,                                                       \
	  (cw_mpi_word from, int count, const int *ranks, cw_mpi_word to, int *out))   \
	X(Query_thread, (int *level))                                                  \
	X(Topo_test, (cw_mpi_word comm, int *kind))                                    \
	X(Type_size_x, (cw_mpi_word type, int64_t * bytes))

/* An int comes back in the low half. */
#define CW_MPI_QUERY_FIELD(name, parameters) cw_mpi_word(*name) parameters;

struct cw_mpi_library {
	struct cw_mpi_abi abi;
	struct cw_address_range code;
	cw_mpi_word world, no_comm;
	bool is_running;      /* from MPI_Init() to MPI_Finalize() */
	bool types_show_size; /* to cw_open_mpi_type_bytes() */
	bool has_threads;     /* that may call it at once */
	CW_MPI_QUERIES(CW_MPI_QUERY_FIELD)
	cw_mpi_word (*Comm_f2c)(int number), (*Type_f2c)(int number); /* Open MPI's */
};

extern struct cw_mpi_library cw_mpi __attribute__((visibility("hidden")));

/* From an argument that is a handle. */
CW_INLINE cw_mpi_word cw_mpi_handle(cw_mpi_word word)
{
	return cw_mpi.abi.is_mpich ? (uint32_t)word : word;
}

/* From an argument that points to handles. */
CW_INLINE cw_mpi_word cw_mpi_handle_at(cw_mpi_word array, size_t index)
{
	return cw_mpi.abi.is_mpich ? ((const uint32_t *)array)[index]
	                           : ((const cw_mpi_word *)array)[index];
}

/* Where release builds keep it. That is no part of the interface, so it is checked first. */
CW_INLINE int64_t cw_open_mpi_type_bytes(cw_mpi_word type)
{
	return ((const int64_t *)type)[3];
}

/* The type must be valid unless the count is 0, or MPI would end the program. */
CW_INLINE int64_t cw_mpi_bytes(int64_t count, cw_mpi_word type)
{
	int64_t bytes = 0;

	/* The handles of MPICH's own types hold their size. */
	if (cw_mpi.abi.is_mpich && (uint32_t)type >> 24 == CW_MPICH_BYTE >> 24)
		bytes = (uint8_t)(type >> 8);
	else if (count > 0 && cw_mpi.types_show_size)
		bytes = cw_open_mpi_type_bytes(type);
	else if (count > 0)
		cw_mpi.Type_size_x(type, &bytes);
	return (int64_t)((uint64_t)count * (uint64_t)bytes);
}

struct cw_mpi_receipt {
	int source, tag;
	int64_t bytes;
	bool is_cancelled;
};

CW_INLINE struct cw_mpi_receipt cw_mpi_receipt_at(cw_mpi_word statuses, size_t index)
{
	if (!cw_mpi.abi.is_mpich) {
		const struct cw_open_mpi_status *status =
			(const struct cw_open_mpi_status *)statuses + index;

		return (struct cw_mpi_receipt){ status->source, status->tag, (int64_t)status->bytes,
			                        status->is_cancelled };
	}

	const struct cw_mpich_status *status = (const struct cw_mpich_status *)statuses + index;
	int64_t high_bytes = status->high_bytes_and_cancelled >> 1;

	return (struct cw_mpi_receipt){ status->source, status->tag,
		                        high_bytes << 32 | status->low_bytes,
		                        status->high_bytes_and_cancelled & 1 };
}
