/* Writing one output, and the list of those that were written. */
#pragma once

#include "base/vec.h"
#include "cli/output_file.h"

struct cw_files {
	cw_text_vec written;
	bool has_failed;
	struct cw_output_file file;
	char *path;
};

/* Takes a new string. Says why, if it returns NULL. */
FILE *cw_files_open(struct cw_files *files, char *path);
/* `error` describes a `result` that is not 0, and may otherwise be NULL. */
void cw_files_close(struct cw_files *files, int result, const struct cw_error *error);
void cw_files_fail(struct cw_files *files, const struct cw_error *error);
