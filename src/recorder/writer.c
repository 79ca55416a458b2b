#include "recorder/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"

#define BATCH_BYTES (512u << 10)
#define CHUNK_BYTES (4u << 20)
#define MIN_BATCH_BYTES 256u
/* Under a cap, kept free for the end chunk. */
#define END_BYTES 512u

void cw_writer_init(struct cw_writer *writer, int fd, uint64_t max_bytes)
{
	*writer = (struct cw_writer){ .fd = fd,
		                      .size = sizeof(struct cw_file_header),
		                      .max_bytes = max_bytes ? max_bytes : UINT64_MAX,
		                      .compressor = ZSTD_createCCtx(),
		                      .batch_bytes = BATCH_BYTES };
	if (!writer->compressor)
		cw_out_of_memory();
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, 1);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_contentSizeFlag, 0);
}

void cw_writer_free(struct cw_writer *writer)
{
	ZSTD_freeCCtx(writer->compressor);
	cw_vec_free(&writer->stored);
}

/* Events stop early enough to leave room for the symbols that they need. */
static uint64_t room_for(const struct cw_writer *writer, enum cw_chunk_kind kind)
{
	uint64_t reserved = kind == CW_CHUNK_END ? 0 : END_BYTES;

	if (kind == CW_CHUNK_EVENTS)
		reserved += CW_MIN(writer->max_bytes / 8, 4u << 20);
	return cw_excess(writer->max_bytes, writer->size + reserved);
}

size_t cw_writer_batch_bytes(const struct cw_writer *writer)
{
	uint64_t half = room_for(writer, CW_CHUNK_EVENTS) / 2;

	return writer->is_full ? BATCH_BYTES
	                       : CW_MAX(CW_MIN(half, writer->batch_bytes), MIN_BATCH_BYTES);
}

/* With a frame that zstd skips, so that no reader takes the chunk for a bomb. */
static size_t pad(uint8_t *frames, size_t size, size_t least)
{
	uint32_t skippable[] = { ZSTD_MAGIC_SKIPPABLE_START, (uint32_t)(least - size) };

	memset(mempcpy(frames + size, skippable, sizeof(skippable)), 0, least - size);
	return least + sizeof(skippable);
}

static void compress_chunk(struct cw_writer *writer, enum cw_chunk_kind kind, const cw_buf *entries)
{
	struct cw_chunk_header header = { .marker = CW_CHUNK_MARKER,
		                          .kind = (uint16_t)kind,
		                          .sequence = writer->sequence,
		                          .raw_bytes = (uint32_t)entries->count };
	size_t bound = ZSTD_compressBound(entries->count), skip = sizeof(header.checksum);
	cw_buf *stored = &writer->stored;

	cw_vec_reserve(stored, sizeof(header) + bound);

	size_t size = ZSTD_compress2(writer->compressor, stored->items + sizeof(header), bound,
	                             entries->items, entries->count);

	if (ZSTD_isError(size))
		cw_out_of_memory();
	if (size < entries->count / cw_chunk_max_ratio(kind))
		size = pad(stored->items + sizeof(header), size,
		           entries->count / cw_chunk_max_ratio(kind));
	header.stored_bytes = (uint32_t)size;
	stored->count = sizeof(header) + size;
	memcpy(stored->items, &header, sizeof(header));
	header.checksum = (uint32_t)crc32_z(0, stored->items + skip, stored->count - skip);
	memcpy(stored->items, &header.checksum, skip);
}

size_t cw_writer_measure(struct cw_writer *writer, const cw_buf *entries)
{
	compress_chunk(writer, CW_CHUNK_EVENTS, entries);
	return writer->stored.count;
}

static bool append(struct cw_writer *writer, enum cw_chunk_kind kind, cw_buf *entries)
{
	if (writer->flight)
		return writer->divert(writer->flight, kind, entries);
	compress_chunk(writer, kind, entries);
	if (writer->stored.count > room_for(writer, kind))
		return false;
	if (cw_file_write(writer->fd, writer->stored.items, writer->stored.count)) {
		writer->write_errno = errno;
		/* Take the torn chunk back, so that a smaller one may still follow. */
		if (ftruncate(writer->fd, (off_t)writer->size))
			writer->max_bytes = 0;
		return false;
	}
	writer->size += writer->stored.count;
	writer->sequence++;
	return true;
}

bool cw_writer_put(struct cw_writer *writer, enum cw_chunk_kind kind, cw_buf *entries)
{
	bool is_refused = (kind == CW_CHUNK_EVENTS && writer->is_full) ||
	                  (kind == CW_CHUNK_DEFINITIONS && writer->has_lost_definitions);
	bool written = !entries->count || (!is_refused && append(writer, kind, entries));

	writer->is_full |= !written;
	writer->has_lost_definitions |= !written && kind == CW_CHUNK_DEFINITIONS;
	entries->count = 0;
	return written;
}

void cw_writer_put_definitions(struct cw_writer *writer, const cw_buf *entries)
{
	for (struct cw_cursor in = cw_buf_cursor(entries); cw_cursor_left(&in);) {
		cw_buf piece = { .items = (uint8_t *)in.at };

		for (; cw_cursor_left(&in) && piece.count < CHUNK_BYTES;
		     piece.count = (size_t)(in.at - piece.items)) {
			cw_read_varint(&in);
			cw_read_blob(&in);
		}
		cw_writer_put(writer, CW_CHUNK_DEFINITIONS, &piece);
	}
}

void cw_entry_append(cw_buf *entries, enum cw_entry_kind kind, cw_buf *body)
{
	cw_buf_varint(entries, kind);
	cw_buf_blob(entries, body->items, body->count);
	body->count = 0;
}
