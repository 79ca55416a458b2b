/* Where the time of each training step went. */
#pragma once

#include "trace/selection.h"

enum cw_step_part {
	CW_STEP_DATA,
	CW_STEP_BACKWARD,
	CW_STEP_OPTIMISER,
	CW_STEP_GIL, /* summed over the threads, and overlaps the others */
	CW_NR_STEP_PARTS,
};

struct cw_training_step {
	uint64_t start_ns, end_ns, number;
	uint32_t process;
	uint64_t parts_ns[CW_NR_STEP_PARTS];
	uint64_t gpu_ns, nr_gpu_operations; /* of the work that it launched, whenever that ran */
};

typedef CW_VEC(struct cw_training_step) cw_training_steps;

/*
 * By process, then by start. Steps are the regions named "step", or torch.profiler's, in a trace
 * that has PyTorch's optimiser steps.
 */
int cw_training_steps_find(cw_training_steps *steps, const struct cw_selection *selection,
                           struct cw_error *error);
