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

/* Notices that `causeway ctl start` has ended a pause. Signal-safe, as is the next. */
static inline bool cw_gate_is_paused(void)
{
	uint32_t until = cw_runtime.paused;

	return until && (cw_runtime.control->nr_starts < until ||
	                 !atomic_compare_exchange_strong(&cw_runtime.paused, &until, 0));
}

static inline bool cw_gate_is_open(void)
{
	const struct cw_control *control = cw_runtime.control;

	return cw_gate_is_wide_open() || (!cw_gate_is_paused() && !cw_thread_is_paused &&
	                                  (!control->gate || (control->gate == CW_GATE_CAPTURE &&
	                                                      control->captures_open > 0)));
}

void cw_gate_set_paused(int paused);
/* A pause that `causeway ctl start` does not end. */
void cw_gate_pause_for_good(void);
void cw_gate_set_thread_paused(int paused);

/* An instance of the --capture region begins. True if it is a chosen one. */
bool cw_gate_capture_begin(void);
/* A chosen instance has ended. */
void cw_gate_capture_end(void);
/* For a source that counts the instances itself. Calls must alternate. */
void cw_gate_set_capturing(bool captures);
/* A forked child counts its own instances. */
void cw_gate_after_fork(void);
