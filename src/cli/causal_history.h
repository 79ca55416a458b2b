/* What the earlier runs in a recording tell the next. */
#pragma once

#include "base/error.h"
#include "recorder/causal_options.h"

/*
 * Leaves the history empty if there is no recording at that path, and refuses one that is not
 * causal. What it reads stays for as long as the process.
 */
int cw_causal_history_read(struct cw_causal_history *history, const char *path,
                           struct cw_error *error);
