/* Plain mutations would only ever meet the checksums. The inputs stay real recordings. */
#include "fuzz.h"

#include <zlib.h>

#include "base/hash.h"
#include "trace/recording.h"

#define MAX_RAW_BYTES (1u << 20)
#define GROWTH_BYTES 64u

static uint64_t draw(uint64_t *state, uint64_t limit)
{
	return cw_hash_u64(cw_hash_u64(++*state)) % limit;
}

/* Puts a number at the edge of some range in the place of a varint. */
static void put_extreme(cw_buf *body, uint64_t *state)
{
	size_t at = draw(state, body->count + 1);
	struct cw_cursor rest = cw_cursor_of(body->items + at, body->count - at);
	cw_buf out = { 0 };

	cw_read_varint(&rest);
	cw_buf_append(&out, body->items, at);
	cw_buf_varint(&out, (UINT64_C(1) << draw(state, 64) << 1) + draw(state, 3) - 2);
	cw_buf_append(&out, rest.at, cw_cursor_left(&rest));
	cw_vec_free(body);
	*body = out;
}

/* Changes one entry's body or kind, or repeats it, or leaves it out. */
static cw_buf mutate_entries(struct cw_cursor in, uint64_t *state)
{
	cw_buf out = { 0 };
	size_t nr_entries = 0;

	for (struct cw_cursor all = in; cw_cursor_left(&all); nr_entries++) {
		cw_read_varint(&all);
		cw_read_blob(&all);
	}
	for (size_t i = 0, chosen = draw(state, nr_entries + !nr_entries); i < nr_entries; i++) {
		uint64_t kind = cw_read_varint(&in), way = i == chosen ? draw(state, 12) : 12;
		struct cw_cursor old = cw_read_blob(&in);
		cw_buf body = { 0 };

		cw_vec_reserve(&body, cw_cursor_left(&old) + GROWTH_BYTES);
		cw_buf_append(&body, old.at, cw_cursor_left(&old));
		if (way > 5 && way < 12)
			body.count =
				LLVMFuzzerMutate(body.items, body.count, body.count + GROWTH_BYTES);
		else if (way > 2 && way < 12)
			put_extreme(&body, state);
		for (uint64_t copies = way == 0 ? 0 : way == 1 ? 2 : 1; copies--;) {
			cw_buf_varint(&out, way == 2 ? draw(state, 48) : kind);
			cw_buf_blob(&out, body.items, body.count);
		}
		cw_vec_free(&body);
	}
	return out;
}

static void append_chunk(cw_buf *file, struct cw_chunk_header header, const cw_buf *entries)
{
	size_t room = ZSTD_compressBound(entries->count), skip = sizeof(header.checksum);

	cw_vec_reserve(file, file->count + sizeof(header) + room);

	uint8_t *at = file->items + file->count;

	header.raw_bytes = (uint32_t)entries->count;
	header.stored_bytes = (uint32_t)ZSTD_compress(at + sizeof(header), room, entries->items,
	                                              entries->count, 1);
	memcpy(at, &header, sizeof(header));
	header.checksum =
		(uint32_t)crc32_z(0, at + skip, sizeof(header) + header.stored_bytes - skip);
	memcpy(at, &header, sizeof(header));
	file->count += sizeof(header) + header.stored_bytes;
}

static bool starts_chunk(const uint8_t *at, size_t size, struct cw_chunk_header *header)
{
	return size >= sizeof(*header) && memcpy(header, at, sizeof(*header)) &&
	       cw_chunk_header_is_plausible(header) && header->raw_bytes <= MAX_RAW_BYTES &&
	       header->stored_bytes <= size - sizeof(*header);
}

size_t fuzz_mutate_recording(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	static uint8_t raw[MAX_RAW_BYTES];
	struct cw_chunk_header header = { 0 };
	uint64_t state = seed, nr_chunks = 0;
	size_t chosen = 0;

	for (size_t at = 0; at < size; at++)
		if (starts_chunk(data + at, size - at, &header) && !draw(&state, ++nr_chunks))
			chosen = at;
	/* Now and then the container itself is damaged. */
	if (!nr_chunks || !draw(&state, 30))
		return LLVMFuzzerMutate(data, size, capacity);
	starts_chunk(data + chosen, size - chosen, &header);

	size_t end = chosen + sizeof(header) + header.stored_bytes;
	size_t raw_bytes = ZSTD_decompress(raw, sizeof(raw), data + chosen + sizeof(header),
	                                   header.stored_bytes);
	cw_buf entries =
		mutate_entries(cw_cursor_of(raw, ZSTD_isError(raw_bytes) ? 0 : raw_bytes), &state);
	cw_buf file = { 0 };

	cw_buf_append(&file, data, chosen);
	append_chunk(&file, header, &entries);
	cw_buf_append(&file, data + end, size - end);
	if (file.count <= capacity)
		memcpy(data, file.items, size = file.count);
	cw_vec_free(&entries);
	cw_vec_free(&file);
	return size;
}
