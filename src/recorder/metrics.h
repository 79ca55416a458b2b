/* Counter tracks that the recorder reads from outside, at no cost to the program. */
#pragma once

#include "recorder/recorder.h"

/* Notices which processes have ended. With `measure`, also reads the metrics of the rest. */
void cw_metrics_poll(struct cw_recorder *recorder, bool measure);
/* The last values of a process that has ended. */
void cw_metrics_finish(struct cw_recorder *recorder, struct cw_task_process *process);
