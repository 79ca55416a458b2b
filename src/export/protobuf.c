#include "export/protobuf.h"

#include "base/text.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_LENGTH = 2 };

static void put_tag(cw_buf *out, unsigned field, unsigned wire_type)
{
	cw_buf_varint(out, field << 3 | wire_type);
}

void cw_proto_uint(cw_buf *out, unsigned field, uint64_t value)
{
	put_tag(out, field, WIRE_VARINT);
	cw_buf_varint(out, value);
}

void cw_proto_fixed64(cw_buf *out, unsigned field, uint64_t value)
{
	put_tag(out, field, WIRE_FIXED64);
	cw_buf_append(out, &value, sizeof(value));
}

void cw_proto_double(cw_buf *out, unsigned field, double value)
{
	put_tag(out, field, WIRE_FIXED64);
	cw_buf_append(out, &value, sizeof(value));
}

void cw_proto_string(cw_buf *out, unsigned field, const void *text, size_t size)
{
	size_t mark = cw_proto_open(out, field);

	for (const char *at = text, *end = at + size; at < end;) {
		uint32_t code;
		size_t length = cw_text_decode(at, (size_t)(end - at), &code);

		cw_buf_append(out, length ? at : "\xef\xbf\xbd", length ? length : 3);
		at += length ? length : 1;
	}
	cw_proto_close(out, mark);
}

void cw_proto_text(cw_buf *out, unsigned field, const char *text)
{
	cw_proto_string(out, field, text, strlen(text));
}

size_t cw_proto_open(cw_buf *out, unsigned field)
{
	put_tag(out, field, WIRE_LENGTH);
	cw_vec_push(out, 0);
	return out->count;
}

/* One byte was left for the length. Few messages need more, and those are moved. */
void cw_proto_close(cw_buf *out, size_t mark)
{
	uint8_t length[CW_VARINT_MAX_BYTES];
	size_t size = out->count - mark, extra = (size_t)(cw_varint_put(length, size) - length) - 1;

	if (extra) {
		cw_vec_reserve(out, out->count + extra);
		memmove(out->items + mark + extra, out->items + mark, size);
		out->count += extra;
	}
	memcpy(out->items + mark - 1, length, extra + 1);
}
