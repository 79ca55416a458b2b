/*
 * Every thread's stack now. A blocked thread is read from outside, and a running one gives its
 * stack at its next sampling signal, or through a perf event if it has none. So none is woken or
 * stopped.
 */
#pragma once

#include "recorder/decode.h"

void cw_live_stacks_begin(struct cw_recorder *recorder);
/* Works for a few milliseconds. True when there is nothing left to wait for. */
bool cw_live_stacks_gather(struct cw_recorder *recorder);
/* Appends the answer, as format/steering.h lays it out. */
void cw_live_stacks_finish(struct cw_recorder *recorder, cw_buf *out);
/* A running thread's answer. */
bool cw_take_live_stack(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                        const struct cw_decoded *record);
