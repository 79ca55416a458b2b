/* Passing time. Both end early when the trial does. Signal-safe. */
#pragma once

#include "format/causal.h"

/*
 * Uses that much of the thread's own CPU time, as slower code would: a sleep would free the core
 * for others, and end late. Returns what it has used.
 */
uint64_t cw_pause_busily(union cw_trial trial, uint64_t *now_ns, uint64_t length_ns);
/* Sleeps for all but the end. */
void cw_pause_idly(union cw_trial trial, uint64_t *now_ns, uint64_t length_ns);
