/* Command queues. We turn profiling on in each, and keep that from a program that did not ask. */
#pragma once

#include "sources/opencl/agents.h"

struct cw_cl_queue {
	struct cw_cl_device *device;
	cl_device_id device_id; /* may be a part of `device` */
	uint32_t number;
	bool is_out_of_order, hides_profiling;
};

extern const struct cw_cl_hook cw_cl_queue_hooks[];

/* The handle must be valid. False if there is no memory. */
bool cw_cl_find_queue(cl_command_queue handle, struct cw_cl_queue *queue);
