/* The OpenMP source: OMPT where a runtime has it, and wrappers around libgomp. */
#pragma once

#include "base/compiler.h"

/* Sets the source up, once. False if OpenMP is not being recorded. */
bool cw_openmp_begin(void);
