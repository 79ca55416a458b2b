/* What --trace and --no-trace name. */
#pragma once

/* In the order of enum cw_source_bit. The plug-ins' follow. */
#define CW_SOURCE_NAMES \
	"sampler|regions|metrics|python|torch|gil|openmp|mpi|pthread|cuda|nvtx|rocm|opencl|kokkos"

enum cw_source_bit {
	CW_SOURCE_SAMPLER = 1,
	CW_SOURCE_REGIONS = 2,
	CW_SOURCE_METRICS = 4,
	CW_SOURCE_PYTHON = 8,
	CW_SOURCE_TORCH = 16,
	CW_SOURCE_GIL = 32,
	CW_SOURCE_OPENMP = 64,
	CW_SOURCE_MPI = 128,
	CW_SOURCE_PTHREAD = 256,
};
