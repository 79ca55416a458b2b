/* Symbols and lines that were not at hand when a recording was made. */
#pragma once

#include "trace/trace.h"

/* Searches the colon-separated folders, and all below them, for files with the modules' build ids.
 */
int cw_find_late_symbols(struct cw_trace *trace, const char *folders, struct cw_error *error);
