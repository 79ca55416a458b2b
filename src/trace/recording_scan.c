#include "trace/recording_scan.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "trace/recording.h"

/* A recorder whose job was just killed needs a moment to finish. */
#define FINISH_PATIENCE_NS (3 * CW_NS_PER_S)
#define MAX_DAMAGED_PLACES 100u

static void add_item(cw_buf *digest, enum cw_digest_item item, uint64_t offset, const void *data,
                     size_t size)
{
	cw_buf_varint(digest, item);
	cw_buf_varint(digest, offset);
	cw_buf_blob(digest, data, size);
}

static bool is_still_written(int fd, uint64_t *deadline_ns)
{
	while (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK) {
		if (!*deadline_ns)
			*deadline_ns = cw_monotonic_ns() + FINISH_PATIENCE_NS;
		if (cw_monotonic_ns() > *deadline_ns)
			return true;
		usleep(5000);
	}
	return false;
}

static void scan_chunks(int fd, uint64_t offset, uint64_t size, cw_buf *digest)
{
	struct cw_chunk_reader reader = { 0 };
	struct cw_chunk_header header;
	uint64_t search_from = offset, next_sequence = 0;
	bool has_gap = false, has_ended = false;

	for (unsigned nr_damaged = 0; offset < size && nr_damaged < MAX_DAMAGED_PLACES;) {
		bool is_whole =
			!cw_file_read_at(fd, &header, sizeof(header), offset) &&
			cw_chunk_header_is_plausible(&header) &&
			offset + sizeof(header) + header.stored_bytes <= size &&
			(header.kind == CW_CHUNK_EVENTS || cw_chunk_read(&reader, fd, offset));

		if (!is_whole) {
			/* The length that led here may be what is wrong, so look from before it. */
			uint64_t found = cw_chunk_find(&reader, fd, search_from, size);

			add_item(digest,
			         found < size || has_ended ? CW_DIGEST_DAMAGE : CW_DIGEST_GAP,
			         offset, "", 0);
			has_gap = true;
			search_from = (offset = found) + 1;
			nr_damaged++;
			continue;
		}
		if (header.sequence != next_sequence && !has_gap) {
			add_item(digest, CW_DIGEST_DAMAGE, offset, "", 0);
			has_gap = true;
		}
		/* A chunk that is there twice must not count twice. */
		if (header.sequence >= next_sequence) {
			if (header.kind == CW_CHUNK_EVENTS)
				add_item(digest, CW_DIGEST_EVENTS, offset, "", 0);
			else if (header.kind == CW_CHUNK_DEFINITIONS || header.kind == CW_CHUNK_END)
				add_item(digest, CW_DIGEST_DEFINITIONS, offset, reader.raw.items,
				         reader.raw.count);
			has_ended |= header.kind == CW_CHUNK_END;
			/* The number of a chunk of events has not been checked yet. */
			next_sequence = header.kind == CW_CHUNK_EVENTS
			                        ? next_sequence + 1
			                        : header.sequence + UINT64_C(1);
		}
		search_from = offset + 1;
		offset += sizeof(header) + header.stored_bytes;
	}
	add_item(digest, CW_DIGEST_SIZE, size, "", 0);
	cw_chunk_reader_free(&reader);
}

static int read_header(int fd, const char *path, struct cw_file_header *header,
                       struct cw_error *error)
{
	if (cw_file_read_at(fd, header, sizeof(*header), 0) ||
	    memcmp(header->magic, CW_RECORDING_MAGIC, sizeof(header->magic)) != 0)
		return cw_fail(error, "%s is not a Causeway recording: it does not begin as one",
		               path);
	if (header->version > CW_RECORDING_VERSION)
		return cw_fail(
			error,
			"%s has format version %u, and this Causeway reads up to %u: upgrade it",
			path, header->version, CW_RECORDING_VERSION);
	if (!header->version || header->header_bytes < sizeof(*header))
		return cw_fail(error, "%s is damaged at byte 8: its header is not valid", path);
	return 0;
}

void cw_recording_scan(const char *path, bool may_be_empty, uint64_t *deadline_ns, cw_buf *digest)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct cw_file_header header = { 0 };
	struct cw_error error;
	int result = fd < 0 ? cw_fail_errno(&error, "cannot read %s", path)
	                    : read_header(fd, path, &header, &error);

	if (!result) {
		if (is_still_written(fd, deadline_ns))
			add_item(digest, CW_DIGEST_STILL_WRITTEN, 0, "", 0);
		scan_chunks(fd, header.header_bytes, (uint64_t)lseek(fd, 0, SEEK_END), digest);
	} else if (fd < 0 || !may_be_empty || lseek(fd, 0, SEEK_END)) {
		add_item(digest, CW_DIGEST_REFUSAL, 0, error.message, strlen(error.message));
	}
	if (fd >= 0)
		close(fd);
}
