/* Programs, which are code objects; their kernels; and launches. */
#pragma once

#include "sources/opencl/calls.h"

extern const struct cw_cl_hook cw_cl_program_hooks[];
