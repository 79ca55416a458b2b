/* `causeway run --dry-run`: lists what --functions would make of a program and its libraries. */
#pragma once

#include "cli/settings.h"

int cw_dry_run(const struct cw_settings *settings, struct cw_error *error);
