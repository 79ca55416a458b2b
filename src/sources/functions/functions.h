/* Traces the calls of native functions. docs/functions.md tells how. */
#pragma once

#include "runtime/patcher.h"
#include "runtime/source.h"

extern const struct cw_source cw_functions_source;
extern const struct cw_plan_client cw_functions_client;
