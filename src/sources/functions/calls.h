/*
 * The calls that are open on each thread. They only say what to record: where a function returns
 * to never depends on them, so no jump or change of stack can lead the program astray.
 */
#pragma once

#include "format/traced_function.h"
#include "runtime/events.h"

#define CW_FIRST_OPEN_CALLS 256u

struct cw_open_call {
	uint64_t slot; /* odd for a call that the compiler's hooks told of */
	uint32_t name;
	uint32_t nr_tail_calls; /* that led here, each still open */
};

/* The lane's `depth` counts `calls`, and its `busy` is a slot. */
struct cw_call_lane {
	struct cw_open_call *calls;
	uint32_t capacity;
	struct cw_lane events;
};

/* Mapped at a thread's first traced call. */
struct cw_function_calls {
	uint64_t stack_low, stack_bytes;
	/* The second serves signal handlers that interrupt the first. */
	struct cw_call_lane lanes[2];
	struct cw_open_call first_calls[2][CW_FIRST_OPEN_CALLS];
};

extern struct cw_call_limits {
	uint32_t depth;
	uint64_t calls;
	_Atomic uint64_t *nr_timed; /* by counter, if there is such a limit */
} cw_call_limits __attribute__((visibility("hidden")));

/* For code built with -finstrument-functions. `sp` is the function's stack pointer. */
void cw_calls_enter(const struct cw_traced_function *function, uint64_t sp);
void cw_calls_leave(const struct cw_traced_function *function, uint64_t sp);
/* The thread goes on with that stack pointer; `is_for_good` if it cannot come back here. */
void cw_calls_jump(uint64_t sp, bool is_for_good);
