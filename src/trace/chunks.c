/* Checking and decompressing chunks. */
#include <zlib.h>

#include "base/file.h"
#include "trace/recording.h"

/* Bounds the work of looking for a whole chunk in a damaged file. */
#define MAX_SEARCH_BYTES (256u << 20)

bool cw_chunk_header_is_plausible(const struct cw_chunk_header *header)
{
	return header->marker == CW_CHUNK_MARKER && header->raw_bytes <= CW_MAX_CHUNK_BYTES &&
	       header->stored_bytes <= ZSTD_compressBound(header->raw_bytes);
}

bool cw_chunk_read(struct cw_chunk_reader *reader, int fd, uint64_t offset)
{
	struct cw_chunk_header header;
	size_t skip = sizeof(header.checksum);

	if (cw_file_read_at(fd, &header, sizeof(header), offset) ||
	    !cw_chunk_header_is_plausible(&header))
		return false;

	size_t size = sizeof(header) + header.stored_bytes;

	cw_vec_reserve(&reader->stored, size);
	if (cw_file_read_at(fd, reader->stored.items, size, offset) ||
	    header.checksum != crc32_z(0, reader->stored.items + skip, size - skip))
		return false;
	if (!reader->decompressor && !(reader->decompressor = ZSTD_createDCtx()))
		cw_out_of_memory();
	cw_vec_reserve(&reader->raw, header.raw_bytes + CW_VARINT_MAX_BYTES);
	reader->raw.count = header.raw_bytes;
	return header.raw_bytes ==
	       ZSTD_decompressDCtx(reader->decompressor, reader->raw.items, header.raw_bytes,
	                           reader->stored.items + sizeof(header), header.stored_bytes);
}

uint64_t cw_chunk_find(struct cw_chunk_reader *reader, int fd, uint64_t offset, uint64_t size)
{
	uint8_t window[1 << 16];
	struct cw_chunk_header header;

	for (uint64_t spent = 0; offset + sizeof(header) <= size && spent < MAX_SEARCH_BYTES;) {
		size_t length = CW_MIN(size - offset, sizeof(window));

		if (cw_file_read_at(fd, window, length, offset))
			break;
		spent += length;
		for (size_t i = 0; i + sizeof(header) <= length && spent < MAX_SEARCH_BYTES;
		     i++, offset++) {
			memcpy(&header, window + i, sizeof(header));
			if (!cw_chunk_header_is_plausible(&header))
				continue;
			if (cw_chunk_read(reader, fd, offset))
				return offset;
			spent += header.stored_bytes + sizeof(window);
		}
	}
	return size;
}

void cw_chunk_reader_free(struct cw_chunk_reader *reader)
{
	ZSTD_freeDCtx(reader->decompressor);
	cw_vec_free(&reader->stored);
	cw_vec_free(&reader->raw);
}
