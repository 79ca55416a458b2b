/* Commands that have been enqueued, until their events say when they ran. */
#pragma once

#include "sources/opencl/queues.h"

struct cw_cl_command {
	cl_event event; /* we own a reference */
	bool is_shared; /* the program has the event too */
	struct cw_cl_queue queue;
	struct cw_cl_times times;
	struct cw_gpu_operation operation;
	struct cw_cl_command *next;
};

/* Takes a copy. Waits for no collection, so the program may enqueue from a driver's callback. */
void cw_cl_pending_add(const struct cw_cl_command *command);
/* Reports the commands that have ended. Call it when a wait is over, before its span ends. */
void cw_cl_pending_collect(void);
/* The same, unless another thread is at it. */
void cw_cl_pending_try_collect(void);
/* Whether one of the references to the program's event is ours. */
bool cw_cl_pending_holds(cl_event event);
