/*
 * Calls of the runtime and driver APIs. Callbacks give all that links calls to work, on the
 * calling thread, and cost less than CUPTI's records of calls, waits and events.
 */
#pragma once

#include "sources/cuda/libraries.h"

void cw_cuda_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data);
/* Of a call and of the work that it began. */
uint64_t cw_cuda_correlation(uint32_t id);
/* The calling thread's calls are our own from now on. */
void cw_cuda_calls_ignore_thread(void);
/* How many kernels were launched outside graphs, at least. */
uint64_t cw_cuda_nr_launched(void);
