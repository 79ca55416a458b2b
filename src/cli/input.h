/* The input of a reading command. */
#pragma once

#include "cli/settings.h"

struct cw_opened_input {
	struct cw_trace trace;
	struct cw_selection selection;
};

/* A `path` of NULL is the newest recording here. There is nothing to close after a failure. */
int cw_input_open(struct cw_opened_input *input, const char *path,
                  const struct cw_settings *settings, struct cw_error *error);
/* The same, with the command's operand. Refuses one that the command would write over. */
int cw_input_open_operand(struct cw_opened_input *input, const struct cw_arguments *arguments,
                          const struct cw_settings *settings, struct cw_error *error);
/* All members open a recording's folder together, and all fail if any does. */
int cw_input_open_in_team(struct cw_opened_input *input, struct cw_team *team, const char *path,
                          const struct cw_settings *settings, struct cw_error *error);
/* Fails if writing the output would destroy the input. Either may be NULL. */
int cw_input_protect(const char *input, const char *output, struct cw_error *error);
void cw_input_close(struct cw_opened_input *input);
/* Says on stderr what the trace lacks, for outputs that do not. */
void cw_input_warn_of_losses(const struct cw_trace *trace);
