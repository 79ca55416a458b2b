/*
 * A GPU cannot be paused, so a wait for it lasts until a slower one would have finished. How long
 * each launch keeps it busy is learnt from the records of earlier ones.
 */
#pragma once

#include "runtime/runtime.h"

/* As the hooks of struct cw_pacer. */
void cw_gpu_call_begins(uint64_t correlation, unsigned pacing);
void cw_gpu_work_is_awaited(uint64_t correlation);
void cw_gpu_call_ends(void);
void cw_gpu_work_is_done(uint64_t correlation, uint64_t start_ns, uint64_t end_ns);
