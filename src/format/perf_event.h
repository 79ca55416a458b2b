/* The perf event that drives sampling. The runtime opens it; `run` and `doctor` try it first. */
#pragma once

#include "format/events.h"

/* Comes back in each signal, and tells ours from the program's own. */
#define CW_SIGNAL_COOKIE UINT64_C(0x7961776573756163)

enum cw_perf_scope {
	/* Every thread that the caller starts from now on gets SIGTRAP from its own copy. */
	CW_PERF_PROCESS,
	/* The calling thread only, with no signal set up yet. */
	CW_PERF_THREAD,
};

/* Fires every `period_ns` of CPU time, if in user mode. Returns a descriptor or -errno. */
int cw_perf_event_open(enum cw_perf_scope scope, uint64_t period_ns);
/* One of --events, for the calling thread. If it has a period, its signals bring the cookie plus 1
 * + `index`. */
int cw_perf_counter_open(const struct cw_event *event, uint32_t index);
/* Signals likewise when the calling thread has written to the word. */
int cw_perf_watchpoint_open(const volatile void *word, uint32_t index);
/* Whether the running kernel is that version or later. */
bool cw_kernel_is_at_least(unsigned major, unsigned minor);
