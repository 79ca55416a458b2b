/* What each GPU plug-in exports for `causeway doctor`, which loads it outside any recording. */
#pragma once

#include "base/compiler.h"

enum cw_backend_state { CW_BACKEND_WORKS, CW_BACKEND_LIMITED, CW_BACKEND_ABSENT };

/* Writes one line: what it was found to use, or what is lacking and how to get it. */
CW_EXPORT enum cw_backend_state cw_backend_check(char *text, size_t capacity);

#define CW_SELFTEST_KERNEL "causeway_selftest"

/*
 * Runs in a recorded process, as a program would: launches that many kernels with that name on
 * the first device, and waits for them. Returns NULL, or why it could not.
 */
CW_EXPORT const char *cw_backend_exercise(unsigned nr_kernels);
