/* Spans for calls of a GPU's API, with what ties them to their work and to the calling code. */
#pragma once

#include "base/compiler.h"

/* Returns whether recording is on. cw_span_leave() ends the span. */
bool cw_gpu_call_enter(const char *name, uint64_t correlation, uint64_t bytes, bool starts_work);
