/* What `causeway causal` takes from `causeway run`. */
#pragma once

#include "cli/settings.h"

int cw_run_complete_options(struct cw_settings *settings, const struct cw_arguments *arguments,
                            struct cw_error *error);
/* Prints the summary, or with -q only the losses. */
void cw_run_read_recording(const struct cw_settings *settings, const char *recording);
