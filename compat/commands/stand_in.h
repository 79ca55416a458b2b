/* What -instrument -o writes in place of a rewritten binary: a script that patches at launch. */
#pragma once

#include "commands/flags.h"

/* By which the script tells -instrument of its own name. */
#define CW_STAND_IN_FLAG "--run-as"

/* `exported` is what config files have put in the environment, as NAME=VALUE. */
int cw_stand_in_write(const struct cw_command_line *line, const char *program,
                      const cw_text_vec *exported, struct cw_error *error);
/* The script's path, as a new string. */
char *cw_stand_in_path(const struct cw_command_line *line);
bool cw_is_stand_in(const char *program);
