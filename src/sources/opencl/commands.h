/* What every clEnqueue function has: a queue, events to wait for, and an event of its own. */
#pragma once

#include "sources/opencl/pending.h"

extern const struct cw_cl_hook cw_cl_command_hooks[];

/* Forwards the call, and reports its waits and its work. */
void cw_cl_enqueue(struct cw_cl_call *call);
