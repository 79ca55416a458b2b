/* Turns what the back ends report into records, for the contexts that want them. */
#pragma once

#include "sources/tools/tools.h"

/* Once every tool has been initialised. Until then nothing is delivered. */
void cw_delivery_open(void);

/* Members of struct cw_device_observer */
bool cw_delivery_wants_calls(const char *name, enum cw_gpu_role role);
void cw_deliver_call_enter(struct cw_device_call *state);
void cw_deliver_call_exit(struct cw_device_call *state);
void cw_deliver_agent(const struct cw_gpu_agent *agent);
void cw_deliver_code_object(const struct cw_gpu_code_object *object);
void cw_deliver_kernel(const struct cw_gpu_kernel *kernel);
void cw_deliver_operation(const struct cw_gpu_operation *operation);
void cw_deliver_allocation(const struct cw_gpu_allocation *allocation);
void cw_deliver_wait(const struct cw_gpu_wait *wait);
void cw_deliver_marker(const struct cw_gpu_marker *marker);
