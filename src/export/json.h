/* Writes JSON to a stream, keeping track of the commas. A key of NULL means "in an array". */
#pragma once

#include <stdio.h>

#include "base/compiler.h"

struct cw_json {
	FILE *out;
	bool needs_comma;
	unsigned depth;
	unsigned break_depth; /* items nested no deeper start a line */
};

/* The bracket is '{' or '[', and then its partner. */
void cw_json_open(struct cw_json *json, const char *key, char bracket);
void cw_json_close(struct cw_json *json, char bracket);

/* Invalid UTF-8 becomes U+FFFD. */
void cw_json_text(struct cw_json *json, const char *key, const char *text);
void cw_json_bytes(struct cw_json *json, const char *key, const void *text, size_t size);
void cw_json_uint(struct cw_json *json, const char *key, uint64_t value);
void cw_json_int(struct cw_json *json, const char *key, int64_t value);
/* A negative value becomes null. */
void cw_json_optional(struct cw_json *json, const char *key, int64_t value);
/* So does one that is not finite. */
void cw_json_real(struct cw_json *json, const char *key, double value);
void cw_json_bool(struct cw_json *json, const char *key, bool value);
/* So that a reader gets `value` back, whether it rounds or truncates. */
void cw_json_thousandths(struct cw_json *json, const char *key, uint64_t value);
