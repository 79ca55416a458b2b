/* The stacks of calls that a thread makes, such as launches. Each is sent once, and then named. */
#pragma once

#include "runtime/thread.h"

/* The slot that holds the caller's stack, plus 1; or 0. The lane must be claimed. */
uint32_t cw_call_stack_slot(struct cw_lane *lane);
