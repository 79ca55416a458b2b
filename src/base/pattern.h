/* Regular expressions as users write them, in Perl's and Python's syntax. */
#pragma once

#include "base/error.h"

struct cw_pattern;

/* NULL on failure. `where` begins the message. */
struct cw_pattern *cw_pattern_new(const char *text, const char *where, struct cw_error *error);
/* Whether it matches anywhere in the text. Not for two threads at once. */
bool cw_pattern_finds(struct cw_pattern *pattern, const char *text, size_t size);
void cw_pattern_free(struct cw_pattern *pattern);
