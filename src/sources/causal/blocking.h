/* Notices threads that block so often that perf events would change their timing. */
#pragma once

#include <stdint.h>

/* For each of the calling thread's samples. Signal-safe. */
void cw_blocking_see_sample(uint32_t weight);
void cw_blocking_start_thread(void);
/* How often the calling thread has given up its core, rather than lost it. */
long cw_blocking_count(void);
