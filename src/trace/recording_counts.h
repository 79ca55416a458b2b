/* The entries that say what was counted, and how often it ran. False for a malformed one. */
#pragma once

#include "trace/recording.h"

bool cw_read_counted_function(struct cw_trace *trace, struct cw_recording_file *file,
                              struct cw_cursor *in);
bool cw_read_counts(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in);
