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
/* Makes the empty folder of a default name, and returns that as a new string; or NULL. */
char *cw_output_reserve(const char *program);
/* For when the program could not be started after all. */
void cw_output_remove(struct cw_output *output);

/* Makes a new file, locks it, and writes its header. Returns -1 and sets errno on failure. */
int cw_output_begin_file(int folder_fd, const char *name);

/* The rest is for job_folder.c. */

enum cw_output_claim {
	CW_CLAIM_ALONE,
	CW_CLAIM_TO_ADD,    /* one more causal run */
	CW_CLAIM_FOR_JOB,   /* whose marker is there already */
	CW_CLAIM_FOR_RERUN, /* of a job whose other ranks may have come first */
};

/* STEM.cway or STEM-NUMBER.cway, as a new string. */
char *cw_output_name(const char *stem, unsigned number);
/* An empty folder will do. A recording is removed only on request, and nothing else ever is. */
int cw_output_claim(const char *path, bool overwrite, enum cw_output_claim claim,
                    struct cw_error *error);
/* Creates `output->file`. */
int cw_output_open(struct cw_output *output, struct cw_error *error);
