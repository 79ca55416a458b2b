/* The OpenMP source: OMPT where a runtime has it, and wrappers around libgomp. */
#pragma once

#include "runtime/source.h"

extern const struct cw_source cw_openmp_source;

/* Sets the source up, once. False if OpenMP is not being recorded. */
bool cw_openmp_begin(void);
