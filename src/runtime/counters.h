/* Gives each thread a sheet of counters; see format/counters.h. */
#pragma once

#include "runtime/runtime.h"
#include "runtime/source.h"

/* NULL in a thread that has none. Those that were started unseen add to their creator's. */
extern CW_THREAD_LOCAL uint64_t *cw_thread_counters __attribute__((visibility("hidden")));
extern const struct cw_source cw_counters_source;

/*
 * From now on the calling thread has a sheet, and so has each that starts later. With
 * `in_base_register`, patched code finds it there too. Returns why that cannot be, or NULL.
 */
const char *cw_counters_begin(bool in_base_register);
/* For a thread that started before cw_counters_begin(). False if it can have no sheet. */
bool cw_counters_adopt_thread(void);
