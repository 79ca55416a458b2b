/* Causal experiments: pauses that make one piece of code seem faster than the rest. */
#pragma once

#include "runtime/source.h"

/* Only in the runtime of `causeway causal`. */
extern const struct cw_source cw_causal_source __attribute__((weak, visibility("hidden")));
