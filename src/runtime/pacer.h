/*
 * What the other sources tell causal profiling. Only its build of the runtime has a pacer, so in
 * the others each hook is one test.
 */
#pragma once

#include "runtime/runtime.h"

/* A call that may wait. It lives on the caller's stack. */
struct cw_paced_call {
	uintptr_t site;
	bool is_outermost;
};

enum cw_gpu_pacing { CW_GPU_STARTS_WORK = 1, CW_GPU_MAY_WAIT = 2, CW_GPU_AWAITS_ITSELF = 4 };

struct cw_pacer {
	/* Ends a stretch of code, and pauses for what is owed. `site` tells such places apart. */
	void (*mark)(uintptr_t site);
	/* The same, for a runtime that says when a thread begins and ceases to wait for others. */
	void (*turn)(uintptr_t site, bool is_idle);
	/* Around a call that waits for another thread or process. */
	void (*wait_begins)(struct cw_paced_call *call);
	void (*wait_ends)(struct cw_paced_call *call);
	/* On the creator. Returns what tells the new thread from others with the same function. */
	uint32_t (*thread_is_created)(void);
	long (*futex)(uintptr_t site, long word, long operation, long a, long b, long c, long d);

	/* In our signal handler. */
	bool (*is_on)(void);
	bool (*is_pausing)(void);
	void (*sample)(const uint64_t *frames, size_t count, uint32_t weight);
	void (*counter_is_touched)(uint32_t index, uintptr_t site);

	/* `pacing` has bits of enum cw_gpu_pacing. */
	void (*gpu_call_begins)(uint64_t correlation, unsigned pacing);
	void (*gpu_work_is_awaited)(uint64_t correlation);
	void (*gpu_call_ends)(void);
	void (*gpu_work_is_done)(uint64_t correlation, uint64_t start_ns, uint64_t end_ns);
};

extern const struct cw_pacer cw_pacer __attribute__((weak, visibility("hidden")));
/* Set while the calling thread starts threads on our behalf, which take no part. */
extern CW_THREAD_LOCAL bool cw_starts_own_threads __attribute__((visibility("hidden")));

#define cw_pace(hook, ...) (cw_unlikely(&cw_pacer) ? cw_pacer.hook(__VA_ARGS__) : (void)0)
#define CW_CALLER ((uintptr_t)__builtin_return_address(0))

/* The value of a call that waits for another thread or process. */
#define CW_PACED_WAIT(site, call)                       \
	({                                              \
		struct cw_paced_call paced_ = { site }; \
		cw_pace(wait_begins, &paced_);          \
		__auto_type result_ = (call);           \
		cw_pace(wait_ends, &paced_);            \
		result_;                                \
	})
