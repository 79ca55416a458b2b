#include "trace/recording_scan.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/segments.h"
#include "trace/recorder_link.h"
#include "trace/recording.h"

/* A recorder whose job was just killed needs a moment to finish. */
#define FINISH_PATIENCE_NS (3 * CW_NS_PER_S)
/* A flight recorder has about ten segments, and may replace its files while they are opened. */
#define MAX_SEGMENTS 256u
#define MAX_ATTEMPTS 50u
#define MAX_DAMAGED_PLACES 100u
#define MAX_EXCESS_DEFINITION_BYTES (32u << 20)
#define MAX_EXCESS_EVENT_BYTES (256u << 20)

struct scan {
	bool has_ended;
	uint64_t first_segment, last_segment; /* of a flight recorder; else 0 */
};

struct segment_file {
	uint64_t number, size;
	int fd;
};

typedef CW_VEC(struct segment_file) segment_files;

static void add_item(cw_buf *digest, enum cw_digest_item item, uint64_t offset, const void *data,
                     size_t size)
{
	cw_buf_varint(digest, item);
	cw_buf_varint(digest, offset);
	cw_buf_blob(digest, data, size);
}

static bool is_still_written(int fd, uint64_t *deadline_ns)
{
	if (!cw_recorder_holds(fd))
		return false;
	if (!*deadline_ns)
		*deadline_ns = cw_monotonic_ns() + FINISH_PATIENCE_NS;
	if (cw_recorder_catches_up(fd, *deadline_ns))
		return true;
	while (cw_recorder_holds(fd)) {
		if (cw_monotonic_ns() > *deadline_ns)
			return true;
		usleep(5000);
	}
	return false;
}

static void note_segments(struct cw_cursor in, struct scan *scan)
{
	while (cw_cursor_left(&in)) {
		uint64_t kind = cw_read_varint(&in);
		struct cw_cursor body = cw_read_blob(&in);

		if (kind == CW_ENTRY_SEGMENTS) {
			scan->first_segment = (uint32_t)cw_read_varint(&body);
			scan->last_segment = (uint32_t)cw_read_varint(&body);
		}
	}
}

static bool has_met_bomb(const struct cw_scanner *scanner)
{
	return scanner->excess_bytes[false] > MAX_EXCESS_DEFINITION_BYTES ||
	       scanner->excess_bytes[true] > MAX_EXCESS_EVENT_BYTES;
}

static void weigh(struct cw_scanner *scanner, const struct cw_chunk_header *header)
{
	scanner->excess_bytes[header->kind == CW_CHUNK_EVENTS] += cw_excess(
		header->raw_bytes, header->stored_bytes * cw_chunk_max_ratio(header->kind));
}

static struct scan scan_chunks(struct cw_scanner *scanner, int fd, uint64_t offset, uint64_t size,
                               cw_buf *digest)
{
	struct cw_chunk_reader reader = { 0 };
	struct cw_chunk_header header;
	uint64_t search_from = offset, next_sequence = 0;
	struct scan scan = { 0 };
	bool has_gap = false;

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
			         found < size || scan.has_ended ? CW_DIGEST_DAMAGE : CW_DIGEST_GAP,
			         offset, "", 0);
			has_gap = true;
			search_from = (offset = found) + 1;
			nr_damaged++;
			continue;
		}
		weigh(scanner, &header);
		if (has_met_bomb(scanner))
			break;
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
			if (header.kind == CW_CHUNK_DEFINITIONS)
				note_segments(cw_buf_cursor(&reader.raw), &scan);
			scan.has_ended |= header.kind == CW_CHUNK_END;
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
	return scan;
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

static uint64_t size_of(int fd)
{
	return fd < 0 ? 0 : (uint64_t)lseek(fd, 0, SEEK_END);
}

/* While the recorder runs, older ones vanish and newer ones appear. Sizes are taken newest first.
 */
static segment_files open_segments(const char *path, struct scan scan, bool is_growing)
{
	segment_files files = { 0 };

	for (uint64_t number = scan.first_segment; number < scan.first_segment + MAX_SEGMENTS;
	     number++) {
		char *name = cw_segment_file(path, number);
		int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		free(name);
		if (fd < 0 && number > scan.last_segment && (files.count || !is_growing))
			break;
		if (fd >= 0 || files.count || !is_growing)
			cw_vec_push(&files, (struct segment_file){ number, .fd = fd });
	}
	for (size_t i = files.count; i--;)
		files.items[i].size = size_of(files.items[i].fd);
	return files;
}

static void close_segments(segment_files *files)
{
	cw_vec_each(file, files)
		if (file->fd >= 0)
			close(file->fd);
	cw_vec_free(files);
}

/* Those before the last that is listed have been ended, and so has that if the run has. */
static void scan_segment(struct cw_scanner *scanner, const struct segment_file *file,
                         struct scan whole, cw_buf *digest)
{
	bool must_have_ended = file->number < whole.last_segment || whole.has_ended;
	struct cw_file_header header;
	struct cw_error unused;

	add_item(digest, CW_DIGEST_SEGMENT, file->number, "", 0);

	bool is_sound = file->fd >= 0 && !read_header(file->fd, "", &header, &unused);
	bool has_ended =
		is_sound &&
		scan_chunks(scanner, file->fd, header.header_bytes, file->size, digest).has_ended;

	if (must_have_ended ? !has_ended : !is_sound && file->number == whole.last_segment)
		add_item(digest, CW_DIGEST_LOST_SEGMENT, 0, "", 0);
}

static void hold(struct cw_scanner *scanner, const char *path, struct segment_file *file)
{
	char *name = cw_segment_file(path, file->number);

	*cw_vec_at(&scanner->held, cw_intern_text(&scanner->held_paths, name, NULL)) = file->fd;
	file->fd = -1;
	free(name);
}

static bool was_replaced(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && !status.st_nlink;
}

/* False if the recorder has changed the files too much meanwhile. */
static bool scan_file(struct cw_scanner *scanner, int fd, const char *path, uint64_t offset,
                      cw_buf *digest)
{
	bool is_growing = is_still_written(fd, &scanner->deadline_ns);
	size_t start = digest->count;
	struct scan scan = scan_chunks(scanner, fd, offset, size_of(fd), digest);
	segment_files files = { 0 };
	bool is_steady = true;

	if (scan.first_segment) {
		files = open_segments(path, scan, is_growing);
		/* Definitions are written before the events that need them, so they are read after.
		 */
		if (is_growing) {
			digest->count = start;
			scan_chunks(scanner, fd, offset, size_of(fd), digest);
		}
		is_steady = files.count && !was_replaced(fd);
	}
	if (is_growing)
		add_item(digest, CW_DIGEST_STILL_WRITTEN, 0, "", 0);
	cw_vec_each(file, &files) {
		scan_segment(scanner, file, scan, digest);
		if (is_growing && is_steady)
			hold(scanner, path, file);
	}
	close_segments(&files);
	return is_steady;
}

void cw_recording_scan(struct cw_scanner *scanner, const char *path, bool may_be_empty,
                       cw_buf *digest)
{
	size_t start = digest->count;
	bool is_done = false;

	for (unsigned attempt = 0; !is_done && attempt < MAX_ATTEMPTS; attempt++) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		struct cw_file_header header = { 0 };
		struct cw_error error;
		int result = fd < 0 ? cw_fail_errno(&error, "cannot read %s", path)
		                    : read_header(fd, path, &header, &error);

		digest->count = start;
		is_done = result || scan_file(scanner, fd, path, header.header_bytes, digest);
		if (!result && has_met_bomb(scanner)) {
			digest->count = start;
			result = cw_fail(&error,
			                 "%s unpacks to far more than any recording of its size: "
			                 "it is damaged, or a compression bomb",
			                 path);
		}
		if (result && (fd < 0 || !may_be_empty || size_of(fd)))
			add_item(digest, CW_DIGEST_REFUSAL, 0, error.message,
			         strlen(error.message));
		if (fd >= 0)
			close(fd);
	}
}

int cw_scanner_descriptor(const struct cw_scanner *scanner, const char *path)
{
	uint32_t id = cw_intern_find(&scanner->held_paths, path, strlen(path));

	return id ? scanner->held.items[id] : -1;
}

void cw_scanner_free(struct cw_scanner *scanner)
{
	for (size_t id = 1; id < scanner->held.count; id++)
		if (scanner->held.items[id] >= 0)
			close(scanner->held.items[id]);
	cw_vec_free(&scanner->held);
	cw_intern_free(&scanner->held_paths);
}
