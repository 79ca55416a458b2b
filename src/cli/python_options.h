/* The options of `run` that concern Python. */
#pragma once

#include "cli/settings.h"

/* Checks them, and puts them where the profiled processes will look. */
int cw_complete_python_options(struct cw_settings *settings, struct cw_error *error);
