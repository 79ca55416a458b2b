/* What a stack shows a thread to be doing, and which of its frames is the user's to change. */
#pragma once

#include "analysis/callers.h"

enum cw_stack_trait {
	CW_IN_OPENMP = 1 << 0,
	CW_IN_MPI = 1 << 1,
	CW_IN_GPU_RUNTIME = 1 << 2,
	CW_IN_LOADER = 1 << 3, /* getting a batch from a framework's data loader */
	CW_IN_IMPORT = 1 << 4,
	CW_IN_LOCK = 1 << 5,
	CW_IN_JOIN = 1 << 6, /* waiting for a thread or a process to end */
	/* These are of the leaf alone. */
	CW_IN_KERNEL = 1 << 7,
	CW_SPINS = 1 << 8,       /* in OpenMP's or OpenBLAS's pool, waiting for work */
	CW_IS_NOT_CODE = 1 << 9, /* start-up, unsampled or blocked time */
};

/* A sample with one of these is no work of the program's own. */
#define CW_NOT_OWN_WORK (CW_IN_MPI | CW_IN_GPU_RUNTIME | CW_SPINS | CW_IS_NOT_CODE)

/* A new array of the traits of each stack. */
uint16_t *cw_stack_traits(const struct cw_trace *trace);

/* The innermost frame outside the system's and the installed packages' code, if there is one. */
uint32_t cw_own_frame(struct cw_callers *callers, uint32_t stack);

struct cw_heaviest {
	uint32_t frame;  /* of the line with most weight, in the function with most; or 0 */
	uint64_t weight; /* the function's */
	uint64_t total;
};

/* Of weights by frame. */
struct cw_heaviest cw_heaviest_frame(const struct cw_trace *trace, const struct cw_map *frames);
/* Of weights by stack, each of which counts for its own frame. */
struct cw_heaviest cw_heaviest_own_frame(struct cw_callers *callers, const struct cw_map *stacks);
/* The entry with the highest value, and of those the lowest key; zeroes if there is none. */
struct cw_map_slot cw_heaviest_entry(const struct cw_map *map);
