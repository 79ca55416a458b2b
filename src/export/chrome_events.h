/* What every file in Chrome's trace format has. */
#pragma once

#include "export/json.h"

/* The caller adds the rest, and closes the object. */
void cw_chrome_begin_event(struct cw_json *json, const char *phase, const char *name, int64_t pid,
                           uint64_t tid);
/* `what` is "process_name" or "thread_name". */
void cw_chrome_label(struct cw_json *json, const char *what, int64_t pid, uint64_t tid,
                     const char *label);
