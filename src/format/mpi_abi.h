/*
 * What differs between the two binary interfaces of MPI, so that building needs no mpi.h. MPICH's
 * is also that of Intel MPI, MVAPICH and Cray's MPICH.
 */
#pragma once

#include "base/compiler.h"

/* Any argument of an MPI function. Of an int, only the low half counts. */
typedef uintptr_t cw_mpi_word;

/* Only a library with that interface exports the symbol. */
#define CW_OPEN_MPI_MARK "ompi_mpi_comm_world"
#define CW_MPICH_MARK "MPIR_Dup_fn"

/* MPICH's handles are ints. Open MPI's are pointers, which MPI_*_f2c() gives for these numbers. */
enum { CW_MPICH_WORLD = 0x44000000, CW_MPICH_NO_COMM = 0x04000000, CW_MPICH_BYTE = 0x4c00010d };
enum {
	CW_OPEN_MPI_WORLD = 0,
	CW_OPEN_MPI_NO_COMM = 2,
	CW_OPEN_MPI_BYTE = 1,
	CW_OPEN_MPI_DOUBLE = 46
};

enum { CW_MPI_ANY_TAG = -1, CW_MPI_THREAD_FUNNELED = 1, CW_MPI_THREAD_MULTIPLE = 3 };

struct cw_open_mpi_status {
	int source, tag, error, is_cancelled;
	size_t bytes;
};

struct cw_mpich_status {
	uint32_t low_bytes, high_bytes_and_cancelled;
	int source, tag, error;
};

union cw_mpi_status {
	struct cw_open_mpi_status open_mpi;
	struct cw_mpich_status mpich;
};

struct cw_mpi_abi {
	bool is_mpich;
	int any_source, no_process, root, truncated;
	cw_mpi_word in_place, no_status;
	size_t handle_bytes, status_bytes;
};

static inline struct cw_mpi_abi cw_mpi_abi_of(bool is_mpich)
{
	static const struct cw_mpi_abi open_mpi = {
		.any_source = -1,
		.no_process = -2,
		.root = -4,
		.truncated = 15,
		.in_place = 1,
		.no_status = 0,
		.handle_bytes = sizeof(void *),
		.status_bytes = sizeof(struct cw_open_mpi_status),
	};
	static const struct cw_mpi_abi mpich = {
		.is_mpich = true,
		.any_source = -2,
		.no_process = -1,
		.root = -3,
		.truncated = 14,
		.in_place = UINTPTR_MAX,
		.no_status = 1,
		.handle_bytes = sizeof(int),
		.status_bytes = sizeof(struct cw_mpich_status),
	};

	return is_mpich ? mpich : open_mpi;
}
