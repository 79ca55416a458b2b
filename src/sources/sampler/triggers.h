/*
 * What raises the sampling signal. Neither kind interrupts a thread that is blocked.
 *
 * A perf event gives the full rate, but only in user mode. A CPU-time timer fires only at the
 * kernel's tick, but also in the kernel and in a thread's first moments. So every thread has a
 * timer, which does all the work where perf events are not allowed.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

enum cw_trigger { CW_TRIGGER_NONE, CW_TRIGGER_PERF, CW_TRIGGER_TIMER, CW_TRIGGER_EVENT };

/* Chooses for this image, and tells the recorder. */
void cw_triggers_start(void);
/* Returns the calling thread's main trigger. */
enum cw_trigger cw_triggers_arm_thread(void);
void cw_triggers_after_first_signal(void);
void cw_triggers_disarm_thread(void);
/* CW_TRIGGER_NONE for a signal that is the program's. */
enum cw_trigger cw_trigger_of(const siginfo_t *info);
/* Which of --events sent a signal of CW_TRIGGER_EVENT. */
uint32_t cw_trigger_event(const siginfo_t *info);
/* The CPU time between two such signals, in a thread with that main trigger. */
uint64_t cw_trigger_periods(const siginfo_t *info, enum cw_trigger main);
