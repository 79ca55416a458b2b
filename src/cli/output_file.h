/* An output that takes its name only once it is whole, so that a failure destroys nothing. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct cw_output_file {
	FILE *stream;
	const char *name;
	char *target, *draft; /* NULL where it is written directly: stdout, a pipe or a device */
};

/* "-" is stdout. Refuses to replace a recording's file. */
int cw_output_file_open(struct cw_output_file *file, const char *path, struct cw_error *error);
/* Keeps it only if `result` is 0 and all was written. Returns `result`, or its own failure. */
int cw_output_file_close(struct cw_output_file *file, int result, struct cw_error *error);
