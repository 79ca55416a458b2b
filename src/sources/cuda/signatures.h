/* The arguments of CUDA's functions, as the headers of this build have them. */
#pragma once

#include "sources/device/parameters.h"

/* By CUPTI's name, such as "cudaMalloc_v3020". NULL if it has none, or is newer than the build. */
const struct cw_parameter *cw_cuda_signature(const char *name);
