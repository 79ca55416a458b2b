/* Devices. Each is described when the program first meets it: to list them would start drivers. */
#pragma once

#include "sources/opencl/calls.h"
#include "sources/opencl/clock.h"

struct cw_cl_device {
	cl_device_id id;
	const struct cw_gpu_agent *agent;
	struct cw_cl_clock clock; /* belongs to pending.c */
};

extern const struct cw_cl_hook cw_cl_agent_hooks[];

/* A sub-device counts as its root. Both give NULL on failure. */
struct cw_cl_device *cw_cl_device(cl_device_id id);
const struct cw_cl_device *cw_cl_first_device(cl_context context);
