/*
 * Finds a frame's size by following its code to the return. That serves the few kinds of code with
 * neither tables nor a frame pointer: start-up files, lld's PLT, trampolines, and the first and
 * last instructions of any function. Signal-safe.
 */
#pragma once

#include "unwind/step.h"

struct cw_frame_shape {
	uint32_t bytes;    /* from sp to the caller's; 0 if the code does not show it */
	uint32_t fp_depth; /* where fp is saved, below the caller's sp; 0 if it is unchanged */
};

struct cw_frame_shape cw_look_ahead(struct cw_memory *memory, uint64_t next, bool is_after_call);
