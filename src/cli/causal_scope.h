/* Which code experiments may speed up, and which spans are progress points. */
#pragma once

#include "base/error.h"
#include "cli/causal_settings.h"
#include "recorder/causal_options.h"

/* Fills in the options' functions and their context, which lasts as long as the process. */
int cw_causal_scope_make(struct cw_causal_options *options,
                         const struct cw_causal_settings *settings, struct cw_error *error);
