/* One function for each command. Each returns the exit status. */
#pragma once

#include <stdio.h>

#include "cli/settings.h"
#include "export/report.h"

#define CW_EXIT_USAGE 2

struct cw_command {
	const char *name;
	enum cw_command_bit bit;
	int (*run)(struct cw_settings *settings, const struct cw_arguments *arguments);
	const char *operands, *summary, *details, *examples;
};

/* Ends with a NULL name. */
extern const struct cw_command cw_commands[];

int cw_command_run(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_report(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_diff(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_query(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_export(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_timeline(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_whatif(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_causal(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_coverage(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_ctl(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_view(struct cw_settings *settings, const struct cw_arguments *arguments);
int cw_command_doctor(struct cw_settings *settings, const struct cw_arguments *arguments);

/* A new string, such as "-o, --output FILE". */
char *cw_help_spell_flag(const struct cw_setting *setting);
void cw_help_overview(FILE *out);
void cw_help_command(const struct cw_command *command, FILE *out);
/* docs/options.md */
void cw_help_options(FILE *out);

/* Prints the message, and returns CW_EXIT_USAGE. */
int cw_exit_with(const struct cw_error *error);
/* A closed standard descriptor must not become one of our files. It is closed again at exec. */
void cw_occupy_standard_descriptors(void);
