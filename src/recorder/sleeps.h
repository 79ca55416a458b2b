/*
 * Looks now and then, from outside, at what sleeping threads wait for: a lock, the GIL or, on a
 * main thread, anything. The program does nothing for it. It is far coarser than --wall.
 */
#pragma once

#include "recorder/recorder.h"

/* Not in causal experiments, whose own delays are sleeps. */
static inline bool cw_sleeps_are_wanted(const struct cw_run_options *options)
{
	return options->settings.period_ns && !options->no_metrics && !options->causal;
}

/* Returns when to look again. */
uint64_t cw_sleeps_poll(struct cw_recorder *recorder, uint64_t now_ns);
