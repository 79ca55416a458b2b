#pragma once

#include "recorder/recorder.h"

/* Adds samples for an ended process's CPU time that no signal stood for, and says if it is much. */
void cw_reconcile_cpu_time(struct cw_recorder *recorder, struct cw_task_process *process);
