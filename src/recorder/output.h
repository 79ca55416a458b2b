/* Making the recording's folder and this recorder's file in it. */
#pragma once

#include "base/error.h"
#include "recorder/options.h"

struct cw_output {
	char *folder, *file;
	int fd; /* locked for as long as it is open, with the file header written */
	bool made_folder;
};

int cw_output_create(const struct cw_run_options *options, struct cw_output *output,
                     struct cw_error *error);
/* For when the program could not be started after all. */
void cw_output_remove(struct cw_output *output);
