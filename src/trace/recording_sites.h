/* Names of the form "event @ function", which wait until the symbols have been read. */
#pragma once

#include "trace/recording.h"

/* Gives the files' site names their ids. */
void cw_name_sites(struct cw_trace *trace, struct cw_recording_file *files, size_t nr_files);
