/* A function that can fail returns 0 or -errno, and leaves one line for the user in `error`. */
#pragma once

#include <errno.h>

#include "base/compiler.h"

#define CW_MESSAGE_PREFIX "causeway: "

struct cw_error {
	char message[1024];
};

CW_PRINTF(2, 3) void cw_error_set(struct cw_error *error, const char *format, ...);
/* Appends errno's description, and returns -errno. */
CW_PRINTF(2, 3) int cw_fail_errno(struct cw_error *error, const char *format, ...);

/* For faults in the input, which have no errno of their own. */
#define cw_fail(error, ...) (cw_error_set(error, __VA_ARGS__), -EINVAL)

/* Writes "causeway: ..." to stderr as one line, with control characters made harmless. */
CW_PRINTF(1, 2) void cw_say(const char *format, ...);
