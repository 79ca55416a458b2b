/* Turns CUPTI's activity records into device operations. */
#pragma once

#include "sources/cuda/cupti_library.h"

/* Registers for buffers, and enables kernels, copies and memsets. */
CUptiResult cw_cuda_activity_start(void);
