/* CPU samples: whole stacks at a fixed rate of each thread's CPU time. */
#pragma once

#include "runtime/source.h"

extern const struct cw_source cw_sampler_source;
