/* Text for people: safe names, and quantities in readable units. */
#pragma once

#include "base/compiler.h"

/* Returned by value, so that `cw_text_duration(ns).text` can be a printf argument. */
struct cw_short_text {
	char text[32];
};

struct cw_short_text cw_text_duration(uint64_t ns);
struct cw_short_text cw_text_bytes(uint64_t bytes);
/* With thousands separated by commas. */
struct cw_short_text cw_text_count(uint64_t count);
/* With the fewest digits that read back the same. */
struct cw_short_text cw_text_real(double value);

/* The length of the valid UTF-8 character at `text`, or 0. Stores its code point. */
size_t cw_text_decode(const char *text, size_t size, uint32_t *code_point);
/*
 * A new string that a terminal shows as it is: control characters and invalid UTF-8 become
 * \xNN. Past `max_columns` it ends in "...".
 */
char *cw_text_printable(const char *text, size_t max_columns);
/* A new string that a shell reads as one word. */
char *cw_text_shell_word(const char *text);

const char *cw_text_basename(const char *path);
bool cw_text_starts_with(const char *text, const char *prefix);
bool cw_text_ends_with(const char *text, const char *suffix);

static inline const char *cw_text_plural(uint64_t count, const char *one, const char *many)
{
	return count == 1 ? one : many;
}
