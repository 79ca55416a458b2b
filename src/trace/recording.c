/* Finds a recording's files and chunks. */
#include "trace/recording.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "trace/recording_sites.h"

/* A recorder whose job was just killed needs a moment to finish. */
#define FINISH_PATIENCE_NS (3 * CW_NS_PER_S)
#define MAX_DAMAGED_PLACES 100u

struct part {
	uint64_t offset;
	size_t file;
};

struct recording {
	struct cw_input input; /* first, for the casts below */
	CW_VEC(struct cw_recording_file) files;
	CW_VEC(struct part) parts;
	uint64_t deadline_ns;
};

static void note_damage(struct cw_trace *trace, const struct cw_recording_file *file,
                        uint64_t offset)
{
	cw_trace_problem(trace, true,
	                 "%s is damaged at byte %" PRIu64 ": what it held there is missing",
	                 file->path, offset);
}

static void read_parts(struct cw_trace *trace, struct cw_reading *reading, struct cw_sink *sink)
{
	const struct recording *recording = (struct recording *)trace->input;
	const struct cw_recording_file *file = NULL;
	struct cw_chunk_reader reader = { 0 };
	int fd = -1;

	/* One file is open at a time, since a job may have thousands. */
	for (size_t index; cw_reading_next(reading, trace->input, &index);) {
		const struct part *part = &recording->parts.items[index];

		if (!file || file != &recording->files.items[part->file]) {
			file = &recording->files.items[part->file];
			if (fd >= 0)
				close(fd);
			fd = open(file->path, O_RDONLY | O_CLOEXEC);
		}
		if (!cw_chunk_read(&reader, fd, part->offset) ||
		    !cw_read_events(trace, file, cw_buf_cursor(&reader.raw), sink))
			note_damage(trace, file, part->offset);
	}
	if (fd >= 0)
		close(fd);
	cw_chunk_reader_free(&reader);
}

static void close_recording(struct cw_input *input)
{
	struct recording *recording = (struct recording *)input;

	cw_vec_each(file, &recording->files) {
		free(file->path);
		cw_map_free(&file->processes);
		cw_map_free(&file->tracks);
		cw_map_free(&file->modules);
		cw_map_free(&file->devices);
		cw_vec_free(&file->shapes);
		cw_vec_free(&file->names);
		cw_vec_free(&file->locations);
		cw_vec_free(&file->stacks);
		cw_vec_free(&file->strings);
		cw_vec_free(&file->sites);
	}
	cw_vec_free(&recording->files);
	cw_vec_free(&recording->parts);
	free(recording);
}

static bool is_still_written(struct recording *recording, int fd)
{
	while (flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK) {
		if (!recording->deadline_ns)
			recording->deadline_ns = cw_monotonic_ns() + FINISH_PATIENCE_NS;
		if (cw_monotonic_ns() > recording->deadline_ns)
			return true;
		usleep(5000);
	}
	return false;
}

/* Takes the definitions, and lists the chunks of events for later. */
static void scan_chunks(struct cw_trace *trace, struct recording *recording, int fd,
                        uint64_t offset, uint64_t size)
{
	struct cw_recording_file *file = cw_vec_last(&recording->files);
	struct cw_chunk_reader reader = { 0 };
	struct cw_chunk_header header;
	uint64_t search_from = offset, next_sequence = 0;

	for (unsigned nr_damaged = 0; offset < size && nr_damaged < MAX_DAMAGED_PLACES;) {
		bool is_whole =
			!cw_file_read_at(fd, &header, sizeof(header), offset) &&
			cw_chunk_header_is_plausible(&header) &&
			offset + sizeof(header) + header.stored_bytes <= size &&
			(header.kind == CW_CHUNK_EVENTS || cw_chunk_read(&reader, fd, offset));

		if (!is_whole) {
			/* The length that led here may be what is wrong, so look from before it. */
			uint64_t found = cw_chunk_find(&reader, fd, search_from, size);

			if (found < size || file->has_totals)
				note_damage(trace, file, offset);
			file->is_damaged = true;
			search_from = (offset = found) + 1;
			nr_damaged++;
			continue;
		}
		if (header.sequence != next_sequence) {
			if (!file->is_damaged)
				note_damage(trace, file, offset);
			file->is_damaged = true;
		}
		/* A chunk that is there twice must not count twice. */
		if (header.sequence >= next_sequence) {
			if (header.kind == CW_CHUNK_EVENTS)
				cw_vec_push(&recording->parts,
				            (struct part){ offset, recording->files.count - 1 });
			else if ((header.kind == CW_CHUNK_DEFINITIONS ||
			          header.kind == CW_CHUNK_END) &&
			         !cw_read_definitions(trace, file, cw_buf_cursor(&reader.raw)))
				note_damage(trace, file, offset);
			/* The number of a chunk of events has not been checked yet. */
			next_sequence = header.kind == CW_CHUNK_EVENTS
			                        ? next_sequence + 1
			                        : header.sequence + UINT64_C(1);
		}
		search_from = offset + 1;
		offset += sizeof(header) + header.stored_bytes;
	}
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

static int add_file(struct cw_trace *trace, struct recording *recording, const char *path,
                    struct cw_error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct cw_file_header header;

	if (fd < 0)
		return cw_fail_errno(error, "cannot read %s", path);

	int result = read_header(fd, path, &header, error);

	if (!result) {
		bool is_growing = is_still_written(recording, fd);

		cw_vec_push(&recording->files,
		            (struct cw_recording_file){ .path = cw_strdup(path),
		                                        .index = (uint32_t)recording->files.count,
		                                        .rank = -1 });
		scan_chunks(trace, recording, fd, header.header_bytes,
		            (uint64_t)lseek(fd, 0, SEEK_END));
		if (!cw_vec_last(&recording->files)->has_totals)
			cw_trace_problem(
				trace, true,
				is_growing
					? "%s is still being recorded: this is what it holds so far"
					: "%s stops short: the recorder was killed, the disk was "
					  "full, or the file was cut. The end of the run is "
					  "missing",
				path);
	}
	close(fd);
	return result;
}

static int is_recorder_file(const struct dirent *entry)
{
	return entry->d_name[0] != '.' &&
	       cw_text_ends_with(entry->d_name, CW_RECORDING_FILE_SUFFIX);
}

/* Returns 0 or -errno. */
static int list_files(const char *folder, cw_text_vec *paths)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_recorder_file, versionsort);

	if (count < 0)
		return -errno;
	for (int i = 0; i < count; i++) {
		cw_vec_push(paths,
		            cw_format("%s%s%s", folder, cw_text_ends_with(folder, "/") ? "" : "/",
		                      entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return 0;
}

uint64_t cw_recording_modified_ns(const char *path)
{
	cw_text_vec paths = { 0 };
	uint64_t newest_ns = 0;
	struct stat status;
	char start[sizeof(CW_RECORDING_MAGIC)];

	list_files(path, &paths);
	cw_vec_each(file, &paths)
		if (!stat(*file, &status) &&
		    !cw_file_read_text(start, sizeof(start), "%s", *file) &&
		    !strcmp(start, CW_RECORDING_MAGIC))
			newest_ns = CW_MAX(newest_ns, cw_timespec_ns(status.st_mtim) | 1);
	cw_text_vec_free(&paths);
	return newest_ns;
}

/* Each file counts from its own start. */
static void align_files(struct cw_trace *trace, struct recording *recording)
{
	const struct cw_map_slot *slot;

	cw_vec_each(file, &recording->files)
		if (file->realtime_ns &&
		    (!trace->realtime_ns || file->realtime_ns < trace->realtime_ns))
			trace->realtime_ns = file->realtime_ns;
	cw_vec_each(file, &recording->files) {
		file->offset_ns = cw_excess(file->realtime_ns, trace->realtime_ns);
		trace->wall_ns = CW_MAX(trace->wall_ns, file->offset_ns + file->end_ns);
		for (size_t position = 0; (slot = cw_map_next(&file->processes, &position));) {
			trace->processes.items[slot->value].start_ns += file->offset_ns;
			trace->processes.items[slot->value].end_ns += file->offset_ns;
		}
		for (size_t position = 0; (slot = cw_map_next(&file->tracks, &position));) {
			trace->tracks.items[slot->value].start_ns += file->offset_ns;
			trace->tracks.items[slot->value].end_ns += file->offset_ns;
		}
	}
}

struct extent {
	struct cw_sink sink;
	uint64_t end_ns;
};

static void extend_by_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct extent *extent = (struct extent *)sink;

	for (size_t i = 0; i < count; i++)
		extent->end_ns = CW_MAX(extent->end_ns, spans[i].end_ns);
}

static void extend_by_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct extent *extent = (struct extent *)sink;

	for (size_t i = 0; i < count; i++)
		extent->end_ns = CW_MAX(extent->end_ns, samples[i].ns);
}

static void finish_tables(struct cw_trace *trace, struct recording *recording)
{
	struct extent extent = { .sink = { .spans = extend_by_spans,
		                           .samples = extend_by_samples } };
	bool all_ended = true;

	recording->input.nr_parts = recording->parts.count;
	align_files(trace, recording);
	cw_name_bare_locations(trace);
	cw_name_sites(trace, recording->files.items, recording->files.count);
	for (size_t id = 1; id < trace->tracks.count; id++)
		trace->processes.items[trace->tracks.items[id].process].nr_threads +=
			trace->tracks.items[id].kind == CW_TRACK_THREAD;
	cw_vec_each(file, &recording->files)
		all_ended &= file->has_totals;
	if (!all_ended)
		cw_trace_read(trace, &(struct cw_sink *){ &extent.sink }, 1);
	trace->wall_ns = CW_MAX(trace->wall_ns, extent.end_ns);
}

int cw_recording_open(struct cw_trace *trace, struct cw_error *error)
{
	struct recording *recording = cw_new(struct recording);
	cw_text_vec paths = { 0 };
	int result = list_files(trace->path, &paths);

	recording->input = (struct cw_input){ .read = read_parts, .close = close_recording };
	trace->input = &recording->input;
	if (result == -ENOTDIR)
		cw_vec_push(&paths, cw_strdup(trace->path));
	else if (result)
		return cw_fail_errno(error, "cannot read %s", trace->path);
	else if (!paths.count)
		return cw_fail(
			error,
			"%s is not a Causeway recording: it holds no " CW_RECORDING_FILE_SUFFIX
			" file",
			trace->path);
	result = 0;
	cw_vec_each(path, &paths)
		if (!result)
			result = add_file(trace, recording, *path, error);
	cw_text_vec_free(&paths);
	if (!result)
		finish_tables(trace, recording);
	return result;
}
