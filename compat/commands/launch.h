/* Running a program under `causeway run`, as the settings ask, and then writing the outputs. */
#pragma once

#include "commands/flags.h"

struct cw_compat_launch {
	const struct cw_command_line *line;
	const char *program; /* what the outputs call it */
	cw_text_vec options; /* further ones of `causeway run` */
	bool is_for_script, traces_calls, counts_blocks, shows_parameters;
	int console_fd;
};

/* Reads the settings, and prepares the path keys. Fails if there is no program. */
int cw_launch_prepare(struct cw_compat_launch *launch, struct cw_error *error);
/* Once it is prepared: records, or runs experiments. Returns the exit status. */
int cw_launch_run(struct cw_compat_launch *launch, struct cw_error *error);
int cw_launch_experiments(struct cw_compat_launch *launch, struct cw_error *error);
/* For those: says what has no counterpart, and sets up the program's environment. */
void cw_launch_begin(const struct cw_compat_launch *launch);
/* Returns only the status of a failure, which it has explained. */
int cw_launch_exec(char *const *command);
/* Puts the settings that flags gave in the environment, for another of our commands. */
void cw_launch_export_flags(void);
/* Shows the command if VERBOSE asks for it. */
void cw_launch_show(const char *verb, char *const *words);

CW_PRINTF(2, 3) void cw_add_option(cw_text_vec *options, const char *format, ...);
/* The --no-trace that the settings come to. */
void cw_add_dropped_sources(cw_text_vec *options);
/* Ends the words with --, the command and a NULL. */
void cw_add_command(cw_text_vec *options, char *const *command);
