/* Programs that were built with Coz's header. */
#pragma once

#include "runtime/runtime.h"

/*
 * They count a request's begin and end with no call, so a watchpoint must end the stretch there.
 * This arms the calling thread's, or disarms them. Signal-safe.
 */
void cw_coz_watch_latency(bool is_wanted);
void cw_coz_counter_is_touched(uint32_t watchpoint, uintptr_t site);
/* A forked child has none of its parent's. */
void cw_coz_thread_start(void);
