/* The machine's processors, and the numbers that HIP gives its GPUs. */
#pragma once

#include "sources/rocm/sdk.h"

/* Once, before the others. It reads the variables that hide GPUs, so ROCm must be starting. */
void cw_rocm_agents_define(void);
/* Both return NULL if there is none, or it cannot be told. */
const struct cw_gpu_agent *cw_rocm_agent(uint64_t sdk_id);
const struct cw_gpu_agent *cw_rocm_agent_of_device(int hip_device);
