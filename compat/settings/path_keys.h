/* Where outputs go, and the keys such as %tag% that their paths may hold. */
#pragma once

#include <time.h>

#include "base/error.h"

/* What the keys stand for just now. */
struct cw_path_keys {
	char *const *command;
	const char *tag;
	int pid;
	int rank, size; /* -1 and 0 outside a job */
	time_t launch_time;
};

extern struct cw_path_keys cw_path_keys;

struct cw_path_key {
	const char *name, *help;
};

/* Ends with a NULL name. */
extern const struct cw_path_key cw_path_key_table[];

/* The tag is named after `program`. */
void cw_keys_begin(char *const *command, const char *program);
/*
 * A new string. A slash in a key's value becomes _, unless `is_path` and the key gives the start
 * of an absolute one.
 */
char *cw_keys_expand(const char *text, bool is_path);
/* A new string: the folder, the prefix and the name, with "-SUFFIX" if that is not negative. */
char *cw_output_path(const char *name, int suffix, const char *extension);
/* Makes the folders that a file is in. */
int cw_make_folders_for(const char *path, struct cw_error *error);
