/* Counter tracks from the sensors of the GPUs that the program uses. */
#pragma once

#include "recorder/recorder.h"

struct cw_gpu_metrics;

/* `*state` is NULL at first. Costs nothing until a device is in use. */
void cw_gpu_metrics_poll(struct cw_gpu_metrics **state, struct cw_recorder *recorder, uint64_t ns);
