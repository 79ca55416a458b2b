/* CUDA's devices, contexts, streams and modules. */
#pragma once

#include "causeway/gpu.h"
#include "sources/cuda/libraries.h"

CUptiResult cw_cuda_resources_enable(CUpti_SubscriberHandle subscriber);
void cw_cuda_resource_changed(CUpti_CallbackId id, const CUpti_ResourceData *resource);

/* These give NULL for what they do not know. */
const struct cw_gpu_agent *cw_cuda_agent(uint32_t device);
const struct cw_gpu_agent *cw_cuda_context_agent(CUcontext context);
/* Also gives the stream's number. `context` is the caller's. */
const struct cw_gpu_agent *cw_cuda_stream_agent(CUcontext context, CUstream stream,
                                                bool has_stream_for_each_thread, uint32_t *queue);
/* The living contexts, from 0 on. */
CUcontext cw_cuda_context(size_t index);
