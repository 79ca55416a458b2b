#include "base/buf.h"

void cw_buf_append(cw_buf *buf, const void *data, size_t size)
{
	if (!size)
		return;
	cw_vec_reserve(buf, buf->count + size);
	memcpy(buf->items + buf->count, data, size);
	buf->count += size;
}

void cw_buf_blob(cw_buf *buf, const void *data, size_t size)
{
	cw_buf_varint(buf, size);
	cw_buf_append(buf, data, size);
}

void cw_buf_text(cw_buf *buf, const char *text)
{
	cw_buf_blob(buf, text, text ? strlen(text) : 0);
}

char *cw_buf_terminate(cw_buf *buf)
{
	cw_vec_reserve(buf, buf->count + 1);
	buf->items[buf->count] = 0;
	return (char *)buf->items;
}
