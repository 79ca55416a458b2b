/* A growable run of bytes. All zeroes is an empty one; cw_vec_free() frees it. */
#pragma once

#include "base/varint.h"
#include "base/vec.h"

typedef CW_VEC(uint8_t) cw_buf;

void cw_buf_append(cw_buf *buf, const void *data, size_t size);
/* A length, then the bytes. */
void cw_buf_blob(cw_buf *buf, const void *data, size_t size);
/* A blob of the text; NULL counts as empty. */
void cw_buf_text(cw_buf *buf, const char *text);
/* The contents as a C string, valid until the next change. */
char *cw_buf_terminate(cw_buf *buf);

static inline void cw_buf_varint(cw_buf *buf, uint64_t value)
{
	cw_vec_reserve(buf, buf->count + CW_VARINT_MAX_BYTES);
	buf->count = (size_t)(cw_varint_put(buf->items + buf->count, value) - buf->items);
}

static inline void cw_buf_zigzag(cw_buf *buf, int64_t value)
{
	cw_buf_varint(buf, cw_zigzag(value));
}

static inline struct cw_cursor cw_buf_cursor(const cw_buf *buf)
{
	return cw_cursor_of(buf->items, buf->count);
}
