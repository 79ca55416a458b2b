/* A stretch of text that someone else owns, and that need not end in a NUL. */
#pragma once

#include "base/buf.h"

struct cw_slice {
	const char *at;
	size_t size;
};

/* The arguments of "%.*s", for a message. */
#define CW_SLICE_EXCERPT(slice) (int)CW_MIN((slice).size, 80), (slice).at

static inline struct cw_slice cw_slice_of(const char *text)
{
	return (struct cw_slice){ text, strlen(text) };
}

static inline struct cw_slice cw_slice_of_buf(const cw_buf *buf)
{
	return (struct cw_slice){ buf->count ? (const char *)buf->items : "", buf->count };
}

static inline struct cw_slice cw_slice_of_cursor(struct cw_cursor cursor)
{
	return (struct cw_slice){ (const char *)cursor.at, cw_cursor_left(&cursor) };
}

static inline struct cw_slice cw_slice_between(const char *start, const char *end)
{
	return (struct cw_slice){ start, (size_t)(end - start) };
}

static inline const char *cw_slice_end(struct cw_slice slice)
{
	return slice.at + slice.size;
}

CW_INLINE bool cw_slice_starts_with(struct cw_slice slice, const char *prefix)
{
	return slice.size >= strlen(prefix) && !memcmp(slice.at, prefix, strlen(prefix));
}

CW_INLINE bool cw_slice_is(struct cw_slice slice, const char *text)
{
	return slice.size == strlen(text) && cw_slice_starts_with(slice, text);
}

/* Where the text first occurs, or NULL. */
static inline const char *cw_slice_find(struct cw_slice slice, const char *text)
{
	return memmem(slice.at, slice.size, text, strlen(text));
}

/* Each takes that text off, if it is there. */
CW_INLINE bool cw_slice_take_prefix(struct cw_slice *slice, const char *prefix)
{
	if (!cw_slice_starts_with(*slice, prefix))
		return false;
	*slice = cw_slice_between(slice->at + strlen(prefix), cw_slice_end(*slice));
	return true;
}

CW_INLINE bool cw_slice_take_suffix(struct cw_slice *slice, const char *suffix)
{
	size_t length = strlen(suffix);

	if (slice->size < length || memcmp(cw_slice_end(*slice) - length, suffix, length) != 0)
		return false;
	slice->size -= length;
	return true;
}

/* Without the spaces, tabs and no-break spaces around it. */
static inline struct cw_slice cw_slice_trim(struct cw_slice slice)
{
	while (cw_slice_take_prefix(&slice, " ") || cw_slice_take_prefix(&slice, "\t") ||
	       cw_slice_take_prefix(&slice, "\xc2\xa0"))
		;
	while (cw_slice_take_suffix(&slice, " ") || cw_slice_take_suffix(&slice, "\t") ||
	       cw_slice_take_suffix(&slice, "\xc2\xa0"))
		;
	return slice;
}
