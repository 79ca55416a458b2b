/* Finds the program's own code in a stack that ends in a GPU's runtime. */
#pragma once

#include "trace/trace.h"

/* All zeroes, with `trace` set, is a new one. */
struct cw_callers {
	struct cw_trace *trace;
	struct cw_map stacks, functions, frames; /* the answers so far, plus 1 */
	struct cw_intern kernels; /* their names come first, then those that were looked up */
	size_t nr_kernels;
};

/* The stack without our frames, the vendor's, and the compiler's launch stubs. It may be new. */
uint32_t cw_caller_stack(struct cw_callers *callers, uint32_t stack);
/* The stack up to its innermost Python frame outside the frameworks. As it is if it has no Python.
 */
uint32_t cw_python_caller_stack(const struct cw_trace *trace, uint32_t stack);
/* The function that a user would say that a sample is in: no marker, and none of libc's. Or 0. */
uint32_t cw_caller_function(struct cw_callers *callers, uint32_t stack);
/* The same as a frame, which may be inlined, and is in none of the system's headers. */
uint32_t cw_caller_frame(struct cw_callers *callers, uint32_t stack);
void cw_callers_free(struct cw_callers *callers);
