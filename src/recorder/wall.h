/*
 * --wall: the time that threads spend off the CPU. Its amount is wall time less CPU time; the
 * recorder looks at the blocked threads now and then to see whose it is.
 */
#pragma once

#include "recorder/recorder.h"

void cw_wall_poll(struct cw_recorder *recorder);
/* Accounts for what is left of an ended thread's time. */
void cw_wall_settle(struct cw_recorder *recorder, struct cw_task_thread *thread);
