#include "recorder/gpu_metrics.h"

void cw_gpu_metrics_poll(struct cw_gpu_metrics **metrics, struct cw_recorder *recorder, uint64_t ns)
{
}
