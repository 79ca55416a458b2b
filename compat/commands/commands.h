/* One function for each command. Each returns the exit status, or fails with a negative number. */
#pragma once

#include "commands/flags.h"

typedef int cw_compat_command(const char *name, char **words, struct cw_error *error);

cw_compat_command cw_compat_run, cw_compat_sample, cw_compat_instrument, cw_compat_causal,
	cw_compat_python, cw_compat_avail;
/* For the Python package: CONSOLE_FD SCRIPT [ARGS]. Records the process that started it. */
cw_compat_command cw_compat_script;

/* The word of the command that --launcher names, or NULL. */
char **cw_find_launched(const struct cw_command_line *line, struct cw_error *error);
