/* Buffers, images, pipes and shared virtual memory. */
#pragma once

#include "sources/opencl/calls.h"

extern const struct cw_cl_hook cw_cl_memory_hooks[];

/* The bytes from `pointer` to the end of its block of shared virtual memory; 0 if it is in none. */
uint64_t cw_cl_svm_bytes_from(const void *pointer);
