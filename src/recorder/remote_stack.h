/* The stack of a blocked thread, read from outside without waking it. */
#pragma once

#include "recorder/procfs.h"
#include "recorder/recorder.h"
#include "unwind/registers.h"

/*
 * Gives frames as cw_catalog_stack() takes them, leaf first, and returns their number: at most
 * CW_MAX_STACK_FRAMES. Returns -EAGAIN if the thread is running, or another -errno.
 */
int cw_remote_stack(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                    uint64_t *frames);
/* The same for a thread that was just seen in that call, which cannot fail. */
int cw_remote_stack_in_call(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                            const struct cw_system_call *call, uint64_t *frames);

/* Of a thread that has run on since. */
struct cw_stack_copy {
	struct cw_registers registers;
	struct cw_cursor stack; /* from its stack pointer on; may be empty */
};

int cw_remote_stack_of_copy(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                            const struct cw_stack_copy *copy, uint64_t *frames);
