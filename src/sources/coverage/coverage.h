/* `--coverage` inside the program. The plans do the counting: this only gives them counters. */
#pragma once

#include "runtime/patcher.h"

extern const struct cw_plan_client cw_coverage_client;
