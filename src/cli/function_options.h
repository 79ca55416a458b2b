#pragma once

#include "cli/settings.h"

/* Checks the options of --functions, and tells the runtime of them. */
int cw_complete_function_options(struct cw_settings *settings, struct cw_error *error);
