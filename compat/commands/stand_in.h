/* What -instrument -o writes in place of a rewritten binary: a script that patches at launch. */
#pragma once

#include "commands/flags.h"

/* By which the script tells -instrument of its own name. */
#define CW_STAND_IN_FLAG "--run-as"

int cw_stand_in_write(const struct cw_command_line *line, const char *program,
                      struct cw_error *error);
/* Whether any word of the command is such a script. */
bool cw_has_stand_in(char *const *command);
