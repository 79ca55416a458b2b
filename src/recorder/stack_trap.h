/* Has the kernel copy a running thread's registers and stack, once, with no signal. */
#pragma once

#include "recorder/remote_stack.h"

/* All zeroes is one that is not set. */
struct cw_stack_trap {
	void *ring;
};

/* Does nothing where perf events are forbidden, or locked memory is used up. */
void cw_stack_trap_set(struct cw_stack_trap *trap, int tid);
/* False until the thread has run in user mode. The copy lasts until the trap is removed. */
bool cw_stack_trap_look(const struct cw_stack_trap *trap, struct cw_stack_copy *copy);
void cw_stack_trap_remove(struct cw_stack_trap *trap);
