/* The entries of causal profiling, into the trace's experiments. Each is false if malformed. */
#pragma once

#include "trace/recording.h"

bool cw_read_candidates(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in);
bool cw_read_experiment(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in);
