#include "trace/recording_annotations.h"

/* Room for the blob's size, which is known last. */
#define SIZE_BYTES 3u
#define MAX_BLOB_BYTES (1u << 7 * SIZE_BYTES)

static void unpack_row(const struct cw_unpacker *unpacker, struct cw_cursor row, cw_buf *out)
{
	uint32_t name = cw_recording_id(&unpacker->file->names, cw_read_varint(&row));
	const char *key = unpacker->trace->names.items[name].text;

	while (*key && cw_cursor_left(&row) && out->count < MAX_BLOB_BYTES) {
		const char *end = strchrnul(key, ',');
		const uint8_t *number = row.at;

		cw_read_varint(&row);
		cw_buf_blob(out, key, (size_t)(end - key));
		cw_vec_push(out, CW_VALUE_INTEGER);
		cw_buf_blob(out, number, (size_t)(row.at - number));
		key = end + (*end == ',');
	}
}

static void unpack_call(const struct cw_unpacker *unpacker, struct cw_cursor fields,
                        struct cw_span *span)
{
	span->correlation = cw_read_varint(&fields);
	span->stack = cw_recording_id(&unpacker->file->stacks, cw_read_varint(&fields));
	span->bytes = cw_read_varint(&fields);
}

void cw_unpack_annotations(struct cw_unpacker *unpacker, size_t place, struct cw_cursor *in,
                           struct cw_span *span)
{
	struct cw_cursor list = cw_read_blob(in);
	cw_buf *out = cw_vec_at(&unpacker->blobs, place);

	cw_vec_reserve(out, SIZE_BYTES + CW_VARINT_MAX_BYTES);
	out->count = SIZE_BYTES;
	while (cw_cursor_left(&list)) {
		const uint8_t *start = list.at;

		cw_read_blob(&list);

		uint64_t type = cw_read_varint(&list);
		struct cw_cursor value = cw_read_blob(&list);

		if (type == CW_VALUE_CALL)
			unpack_call(unpacker, value, span);
		else if (type == CW_VALUE_ROW)
			unpack_row(unpacker, value, out);
		else
			cw_buf_append(out, start, (size_t)(list.at - start));
	}

	size_t size = out->count - SIZE_BYTES;

	if (size >= MAX_BLOB_BYTES)
		size = cw_cursor_fail(in);
	for (size_t i = 0; i < SIZE_BYTES; i++)
		out->items[i] = (uint8_t)((size >> 7 * i & 0x7f) | (i + 1 < SIZE_BYTES ? 0x80 : 0));
	span->annotations = size ? out->items : NULL;
}

void cw_unpacker_free(struct cw_unpacker *unpacker)
{
	cw_vec_each(blob, &unpacker->blobs)
		cw_vec_free(blob);
	cw_vec_free(&unpacker->blobs);
}
