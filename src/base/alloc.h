/*
 * Allocation outside the profiled process. Running out of memory ends the command with a
 * message, so callers need no failure path. The runtime never uses these.
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/compiler.h"

#define CW_NEVER_NULL __attribute__((returns_nonnull))

extern int cw_out_of_memory_status;

_Noreturn void cw_out_of_memory(void);
/* Zeroed. */
CW_NEVER_NULL void *cw_alloc(size_t count, size_t size);
CW_NEVER_NULL void *cw_realloc(void *memory, size_t count, size_t size);
CW_NEVER_NULL char *cw_strdup(const char *text);
CW_NEVER_NULL char *cw_strndup(const char *text, size_t length);
CW_NEVER_NULL CW_PRINTF(1, 2) char *cw_format(const char *format, ...);
CW_NEVER_NULL CW_PRINTF(1, 0) char *cw_vformat(const char *format, va_list arguments);

#define cw_new(type) ((type *)cw_alloc(1, sizeof(type)))
