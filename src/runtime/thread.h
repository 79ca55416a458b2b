/* What the runtime keeps for each thread. */
#pragma once

#include "runtime/names.h"
#include "runtime/stacks.h"

#define CW_NAME_CACHE_SLOTS 128u
#define CW_INLINE_SPAN_DEPTH 256u
#define CW_SIGNAL_STACK_BYTES (128u << 10)

/* A stream of events and the spans open in it. */
struct cw_lane {
	struct cw_stream stream;
	uint64_t last_ticks;
	uintptr_t busy;      /* the stack pointer of the call that is writing, or 0 */
	uint8_t *open_spans; /* an enum cw_open_span for each */
	uint32_t depth, capacity;
	uint32_t nr_abandoned; /* ends that were dropped, and that the recorder must hear of */
	struct cw_cached_name {
		const char *pointer;
		const struct cw_name *name;
	} names[CW_NAME_CACHE_SLOTS];
	struct cw_cached_site {
		const char *event;
		const void *address;
		uint32_t nr_unloads, id;
	} sites[CW_NAME_CACHE_SLOTS / 2];
	uint8_t first_open_spans[CW_INLINE_SPAN_DEPTH];
};

/* Mapped when a thread first takes the stack of a call. */
struct cw_call_stacks {
	struct cw_walker walker;
	uint64_t frames[CW_MAX_STACK_FRAMES];
	uint64_t hashes[CW_NR_STACK_SLOTS];
	struct cw_stack_scratch scratch;
};

/* Sits at the top of the thread's signal stack. Zeroed by a fork, like struct cw_process. */
struct cw_thread {
	int32_t tid;
	uint32_t id;
	struct cw_stream samples;
	/* The second serves the program's signal handlers when they interrupt the first. */
	struct cw_lane lanes[2];
	struct cw_lane calls;                /* traced Python calls */
	struct cw_function_calls *functions; /* traced native calls, once there are any */
	struct cw_walker walker;
	struct cw_call_stacks *call_stacks;
	union {
		void *(*posix)(void *);
		int (*c11)(void *);
	} start;
	void *argument;
	uint32_t role; /* from the pacer */
	bool is_own;   /* it was started on our behalf */
	size_t stack_bytes;
	uint64_t inherited_mask; /* what its creator blocks only as the program sees it */
	unsigned nr_destructor_rounds;
	struct cw_thread *next_idle;
};

/* NULL before the thread's start and after its end. */
extern CW_THREAD_LOCAL struct cw_thread *cw_self __attribute__((visibility("hidden")));

void cw_thread_setup(void);
/* For the one thread of a new image. */
void cw_thread_begin_first(void);
/* The calling thread, taken on now if it was started behind our back. NULL if not recorded. */
struct cw_thread *cw_thread_current(void);
/* Records the calling thread's name and totals, for when its end will not be seen. */
void cw_thread_settle(void);

static inline uint8_t *cw_thread_signal_stack(struct cw_thread *thread)
{
	return (uint8_t *)thread - CW_SIGNAL_STACK_BYTES;
}
