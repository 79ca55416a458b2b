/*
 * Puts the files of a job on one clock, from the program's own communication: a message is
 * received after it is sent, and ranks leave a barrier together, after all have come.
 */
#pragma once

#include "trace/trace.h"

/* All members of the trace's team call it, before anything else is read. */
int cw_clocks_align(struct cw_trace *trace, struct cw_error *error);
