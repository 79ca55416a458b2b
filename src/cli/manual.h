/* Man pages and shell completion, from the tables of commands and settings. */
#pragma once

#include "cli/commands.h"

/* causeway-COMMAND(1), or causeway(1) for NULL. */
void cw_manual_page(const struct cw_command *command, FILE *out);
void cw_completion_bash(FILE *out);
void cw_completion_zsh(FILE *out);
