/* Whether events are wanted just now: pauses, the time window and --capture. */
#pragma once

#include "runtime/runtime.h"

extern CW_THREAD_LOCAL uint32_t cw_thread_is_paused __attribute__((visibility("hidden")));

/* The common case, as cheaply as it can be known. */
CW_INLINE bool cw_gate_is_wide_open(void)
{
	return !(atomic_load_explicit(&cw_runtime.control->gate, memory_order_relaxed) |
	         atomic_load_explicit(&cw_runtime.paused, memory_order_relaxed) |
	         cw_thread_is_paused);
}

/* Signal-safe. */
static inline bool cw_gate_is_open(void)
{
	const struct cw_control *control = cw_runtime.control;

	return cw_gate_is_wide_open() ||
	       (control->gate == CW_GATE_CAPTURE && control->captures_open > 0 &&
	        !cw_runtime.paused && !cw_thread_is_paused);
}

void cw_gate_set_paused(int paused);
void cw_gate_set_thread_paused(int paused);

/* An instance of the --capture region begins. True if it is a chosen one. */
bool cw_gate_capture_begin(void);
/* A chosen instance has ended. */
void cw_gate_capture_end(void);
/* For a source that counts the instances itself. Calls must alternate. */
void cw_gate_set_capturing(bool captures);
/* A forked child counts its own instances. */
void cw_gate_after_fork(void);
