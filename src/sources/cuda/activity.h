/* Turns CUPTI's activity records into device operations. */
#pragma once

#include "sources/cuda/libraries.h"

/* Registers for buffers, and enables kernels, copies and memsets. */
CUptiResult cw_cuda_activity_start(void);
/* Takes the buffers whose work has ended. */
void cw_cuda_activity_flush(void);
/* How many kernels outside graphs have been reported, or counted as dropped. */
uint64_t cw_cuda_nr_accounted_for(void);
