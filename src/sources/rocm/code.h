/* Code objects, and the kernels in them. */
#pragma once

#include "sources/rocm/sdk.h"

cw_sdk_handler cw_rocm_hear_code;
/* NULL for an unknown one. */
const struct cw_gpu_kernel *cw_rocm_kernel(uint64_t sdk_id);
