/*
 * Pulls JSON from a stream, value by value. After a fault, or where the file is cut off, every call
 * finds nothing, so a reader checks only before it uses what it has read.
 */
#pragma once

#include "import/stream.h"

#define CW_SCAN_MAX_DEPTH 200u

struct cw_scanner {
	struct cw_stream *stream; /* has the failure, if there is one */
	bool has_stopped;         /* without a failure, it means that the file is cut off */
	bool follows_value;
	bool was_string; /* the last scalar */
	unsigned depth;
	struct cw_slice key; /* the last one, cut to fit */
	char key_bytes[128];
	cw_buf unescaped;
};

/* The first character of what comes next, or 0 at the end. */
char cw_scan_peek(struct cw_scanner *scanner);
/* Enters the next value if it opens with that bracket. Skips it otherwise. */
bool cw_scan_enter(struct cw_scanner *scanner, char bracket);
/* Each moves to the next value of the object or array, or else leaves that. */
bool cw_scan_member(struct cw_scanner *scanner);
bool cw_scan_item(struct cw_scanner *scanner);

/* A string's text, or a number or word as written; valid until the next call. Else it is empty. */
struct cw_slice cw_scan_scalar(struct cw_scanner *scanner);
/* A number, which may be in quotes, times ten to the `scale`. Anything else is a fault. */
int64_t cw_scan_scaled(struct cw_scanner *scanner, int scale);
/* The same for what is not essential: anything else gives `otherwise`. */
int64_t cw_scan_integer_or(struct cw_scanner *scanner, int64_t otherwise);
/* Skips the next value. Appends it to `copy`, as far as that stays below `max_bytes`. */
void cw_scan_copy(struct cw_scanner *scanner, cw_buf *copy, size_t max_bytes);
/* Stops with a message that names the place. */
CW_PRINTF(2, 3) void cw_scan_fail(struct cw_scanner *scanner, const char *format, ...);

static inline void cw_scan_skip(struct cw_scanner *scanner)
{
	cw_scan_copy(scanner, NULL, 0);
}

CW_INLINE bool cw_scan_key_is(const struct cw_scanner *scanner, const char *key)
{
	return cw_slice_is(scanner->key, key);
}

/* Each loops over the next value, if it is of that kind. The body must take one value. */
#define cw_scan_each_member(scanner)     \
	if (cw_scan_enter(scanner, '{')) \
		while (cw_scan_member(scanner))
#define cw_scan_each_item(scanner)       \
	if (cw_scan_enter(scanner, '[')) \
		while (cw_scan_item(scanner))
