/* Opens any input: a recording, or another tool's trace. */
#pragma once

#include "trace/trace.h"

/* Gets each record of an HCC log as it was written. */
typedef void cw_record_echo(struct cw_slice line);

/*
 * The path is a file, a folder, or "-" for standard input. Formats are recognised by content.
 * `echo` may be NULL. Close the trace even after a failure.
 */
int cw_import_open(struct cw_trace *trace, const char *path, cw_record_echo *echo,
                   struct cw_error *error);
