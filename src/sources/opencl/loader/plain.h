/* The way into an OpenCL loader that takes no layers, such as the CUDA toolkit's. */
#pragma once

#include "runtime/exports.h"
#include "runtime/source.h"

extern const struct cw_source cw_opencl_loader_source;

/* The plug-in's. It gives none if it serves another loader already. */
#define CW_CL_WRAPPER_FINDER "cw_cl_find_wrapper"
CW_EXPORT cw_wrapper_finder cw_cl_find_wrapper;
