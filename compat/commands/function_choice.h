/* From -instrument's choice of functions to that of `causeway run --functions`. */
#pragma once

#include "commands/flags.h"
#include "patch/selection.h"

/* `program` is the path of the executable. */
int cw_choose_functions(const struct cw_command_line *line, const char *program,
                        struct cw_function_options *options, struct cw_error *error);
/* The lists of --print-available and its kin, and with --simulate or those, their files. */
int cw_list_functions(const struct cw_command_line *line, const char *program,
                      const struct cw_function_options *options, struct cw_error *error);
