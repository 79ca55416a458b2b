/* What makes the files of a job's recorders one trace: one clock, and all ranks. */
#pragma once

#include "trace/recording.h"

/* Each file counts from its own start, which the wall clock of its host gave. */
void cw_job_place_files(struct cw_trace *trace, struct cw_recording_file *files, size_t count);
/* Applies the shifts and drifts of the trace's clocks. Once only. */
void cw_job_correct_files(struct cw_trace *trace, struct cw_recording_file *files, size_t count);
/* As cw_read_events(), with the drift of the file's clock taken out. */
bool cw_job_read_events(const struct cw_trace *trace, const struct cw_recording_file *file,
                        struct cw_cursor in, struct cw_sink *sink);
void cw_job_note_missing_ranks(struct cw_trace *trace, const struct cw_recording_file *files,
                               size_t count);
