/* Operations on devices, which the host's callbacks or a device's own trace tell of. */
#pragma once

#include "sources/openmp/frames.h"
#include "sources/openmp/ompt.h"

/* A league has begun on this thread: on the host device, that is a kernel's. */
void cw_offload_grant_teams(unsigned count);

/* Each writes a range on the device's track. */
void cw_offload_kernel(int device, const struct cw_ompt_kernel *kernel, uint64_t start_ns,
                       uint64_t end_ns);
void cw_offload_transfer(int device, const struct cw_ompt_transfer *transfer, uint64_t start_ns,
                         uint64_t end_ns);

/* Buffered traces, for the devices that offer them. */
void cw_device_trace_start(int number, const char *type, void *device, cw_ompt_lookup *lookup,
                           const char *documentation);
void cw_device_trace_stop(int number);
void cw_device_trace_stop_all(void);
bool cw_device_is_traced(int number);
