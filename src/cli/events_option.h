/* --events */
#pragma once

#include "base/error.h"
#include "format/arena.h"

/* Fills in the settings' events, and checks that this machine can give each. */
int cw_choose_events(const char *list, struct cw_run_settings *settings, struct cw_error *error);
