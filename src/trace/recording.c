/* Opens a recording's files, and reads their chunks. */
#include "trace/recording.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "format/segments.h"
#include "trace/recording_job.h"
#include "trace/recording_scan.h"
#include "trace/recording_sites.h"

/* With `only_ends`, a recording above this size gives that many chunks from each end of a file. */
#define LARGE_BYTES (4u << 20)
#define NR_END_PARTS 8u

struct part {
	uint64_t offset;
	uint32_t file;
	uint32_t segment; /* plus 1, or 0 */
};

/* One of a flight recorder's files of events, with the stacks that they refer to. */
struct segment {
	char *path;
	int fd; /* held if the recorder could delete it; else -1 */
	cw_u32_vec stacks;
};

struct recording {
	struct cw_input input; /* first, for the casts below */
	CW_VEC(struct cw_recording_file) files;
	CW_VEC(struct part) parts;
	CW_VEC(struct segment) segments;
	struct cw_scanner scanner;
	uint64_t bytes;
};

static void note_damage(struct cw_trace *trace, const char *path, uint64_t offset)
{
	cw_trace_problem(trace, true,
	                 "%s is damaged at byte %" PRIu64 ": what it held there is missing", path,
	                 offset);
}

static bool is_wanted(const struct recording *recording, struct cw_parts wanted, size_t index)
{
	const struct part *parts = recording->parts.items;

	if (wanted.team &&
	    cw_team_reader_of(wanted.team, (uint32_t)parts[index].file) != wanted.team->member)
		return false;
	return !wanted.only_ends || recording->bytes < LARGE_BYTES || index < NR_END_PARTS ||
	       index + NR_END_PARTS >= recording->parts.count ||
	       parts[index - NR_END_PARTS].file != parts[index + NR_END_PARTS].file;
}

/* Points `view` at the part's file or segment, and returns a new descriptor for that. */
static int open_part(const struct recording *recording, const struct part *part,
                     struct cw_recording_file *view)
{
	*view = recording->files.items[part->file];
	if (part->segment) {
		const struct segment *segment = &recording->segments.items[part->segment - 1];

		view->path = segment->path;
		view->stacks = segment->stacks;
		if (segment->fd >= 0)
			return fcntl(segment->fd, F_DUPFD_CLOEXEC, 0);
	}
	return open(view->path, O_RDONLY | O_CLOEXEC);
}

static void read_parts(struct cw_trace *trace, struct cw_reading *reading, struct cw_sink *sink)
{
	const struct recording *recording = (struct recording *)trace->input;
	const struct part *last = NULL;
	struct cw_recording_file file;
	struct cw_chunk_reader reader = { 0 };
	int fd = -1;

	/* One file is open at a time, since a job may have thousands. */
	for (size_t index; cw_reading_next(reading, trace->input, &index);) {
		const struct part *part = &recording->parts.items[index];

		if (!is_wanted(recording, reading->parts, index))
			continue;
		if (!last || last->file != part->file || last->segment != part->segment) {
			if (fd >= 0)
				close(fd);
			fd = open_part(recording, part, &file);
		}
		last = part;
		if (!cw_chunk_read(&reader, fd, part->offset) ||
		    !cw_job_read_events(trace, &file, cw_buf_cursor(&reader.raw), sink))
			note_damage(trace, file.path, part->offset);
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
		cw_vec_free(&file->counters);
		cw_vec_free(&file->shapes);
		cw_vec_free(&file->names);
		cw_vec_free(&file->locations);
		cw_vec_free(&file->stacks);
		cw_vec_free(&file->strings);
		cw_vec_free(&file->sites);
		cw_vec_free(&file->candidates);
	}
	cw_vec_each(segment, &recording->segments) {
		free(segment->path);
		cw_vec_free(&segment->stacks);
	}
	cw_scanner_free(&recording->scanner);
	cw_vec_free(&recording->segments);
	cw_vec_free(&recording->files);
	cw_vec_free(&recording->parts);
	free(recording);
}

static void correct_clocks(struct cw_trace *trace)
{
	struct recording *recording = (struct recording *)trace->input;

	cw_job_correct_files(trace, recording->files.items, recording->files.count);
}

/* The stacks that have been read since the segment began are its own. */
static void end_segment(struct recording *recording, struct cw_recording_file *file,
                        uint32_t segment)
{
	if (segment) {
		recording->segments.items[segment - 1].stacks = file->stacks;
		file->stacks = (cw_u32_vec){ 0 };
	}
}

static uint32_t add_segment(struct recording *recording, const char *path, uint64_t number)
{
	struct segment segment = { cw_segment_file(path, number) };

	segment.fd = cw_scanner_descriptor(&recording->scanner, segment.path);
	cw_vec_push(&recording->segments, segment);
	return (uint32_t)recording->segments.count;
}

/* Takes the definitions, and lists the chunks of events for later. */
static int add_file(struct cw_trace *trace, struct recording *recording, const char *path,
                    struct cw_cursor digest, struct cw_error *error)
{
	uint32_t index = (uint32_t)recording->files.count;
	struct cw_recording_file *file = cw_vec_at(&recording->files, index);
	const char *place = path;
	uint32_t segment = 0;
	bool is_growing = false;

	*file = (struct cw_recording_file){ cw_strdup(path), .host = "", .index = index,
		                            .rank = -1 };
	while (cw_cursor_left(&digest)) {
		uint64_t item = cw_read_varint(&digest), offset = cw_read_varint(&digest);
		struct cw_cursor bytes = cw_read_blob(&digest);

		if (item == CW_DIGEST_REFUSAL)
			return cw_fail(error, "%.*s", (int)cw_cursor_left(&bytes),
			               (const char *)bytes.at);
		if (item == CW_DIGEST_SEGMENT) {
			end_segment(recording, file, segment);
			segment = add_segment(recording, path, offset);
			place = cw_vec_last(&recording->segments)->path;
		}
		if (item == CW_DIGEST_LOST_SEGMENT)
			cw_trace_problem(
				trace, true,
				"%s is missing or cut short, and with it a part of the run", place);
		if (item == CW_DIGEST_EVENTS)
			cw_vec_push(&recording->parts, (struct part){ offset, index, segment });
		if (item == CW_DIGEST_DAMAGE ||
		    (item == CW_DIGEST_DEFINITIONS && !cw_read_definitions(trace, file, bytes)))
			note_damage(trace, place, offset);
		recording->bytes += item == CW_DIGEST_SIZE ? offset : 0;
		file->is_damaged |= item == CW_DIGEST_GAP || item == CW_DIGEST_DAMAGE;
		is_growing |= item == CW_DIGEST_STILL_WRITTEN;
	}
	end_segment(recording, file, segment);
	if (!file->has_totals)
		cw_trace_problem(
			trace, true,
			is_growing ? "%s is still being recorded: this is what it holds so far"
				   : "%s stops short: the recorder was killed, the disk was "
				     "full, or the file was cut. The end of the run is missing",
			path);
	return 0;
}

/* In rounds of a file for each member, so that few digests are held at once. */
static int add_files(struct cw_trace *trace, struct recording *recording, const cw_text_vec *paths,
                     struct cw_error *error)
{
	size_t own = trace->team ? trace->team->member : 0;
	cw_buf digest = { 0 }, round = { 0 };
	int result = 0;

	for (size_t first = 0; !result && first < paths->count;
	     first += cw_team_size(trace->team)) {
		digest.count = round.count = 0;
		if (first + own < paths->count) {
			cw_recording_scan(&recording->scanner, paths->items[first + own],
			                  paths->count > 1, &digest);
			cw_buf_blob(&round, digest.items, digest.count);
		}
		cw_team_gather(trace->team, &round);
		cw_team_broadcast(trace->team, &round);

		struct cw_cursor in = cw_buf_cursor(&round);

		for (size_t i = first; !result && cw_cursor_left(&in); i++)
			result = add_file(trace, recording, paths->items[i], cw_read_blob(&in),
			                  error);
	}
	cw_vec_free(&digest);
	cw_vec_free(&round);
	return result;
}

/* Before the files are placed, so each time counts from its own file's start. */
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

/* A file that stops short ends with its last event. */
static void find_end(struct cw_trace *trace, const struct recording *recording,
                     struct cw_recording_file *file)
{
	struct extent extent = { { .spans = extend_by_spans, .samples = extend_by_samples } };
	struct cw_team alone = { file->index, (uint32_t)recording->files.count };

	cw_trace_read_parts(trace, (struct cw_parts){ &alone }, &(struct cw_sink *){ &extent.sink },
	                    1);
	file->end_ns = CW_MAX(file->end_ns, extent.end_ns);
}

/* What still ran at the end of a file ends there. */
static void end_tasks(struct cw_trace *trace, const struct cw_recording_file *file)
{
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&file->processes, &position));) {
		struct cw_process *process = &trace->processes.items[slot->value];

		if (!process->end_ns)
			process->end_ns = CW_MAX(process->start_ns, file->end_ns);
	}
	for (size_t position = 0; (slot = cw_map_next(&file->tracks, &position));) {
		struct cw_track *track = &trace->tracks.items[slot->value];

		if (!track->end_ns && track->kind == CW_TRACK_THREAD)
			track->end_ns = CW_MAX(track->start_ns, file->end_ns);
	}
}

void cw_recording_rename_sites(struct cw_trace *trace)
{
	struct recording *recording = (struct recording *)trace->input;

	if (trace->input->read == read_parts)
		cw_name_sites(trace, recording->files.items, recording->files.count);
}

static void finish_tables(struct cw_trace *trace, struct recording *recording)
{
	recording->input.nr_parts = recording->parts.count;
	cw_name_bare_locations(trace);
	cw_name_sites(trace, recording->files.items, recording->files.count);
	for (size_t id = 1; id < trace->tracks.count; id++)
		trace->processes.items[trace->tracks.items[id].process].nr_threads +=
			trace->tracks.items[id].kind == CW_TRACK_THREAD;
	cw_vec_each(file, &recording->files) {
		if (!file->has_totals)
			find_end(trace, recording, file);
		end_tasks(trace, file);
	}
	cw_job_place_files(trace, recording->files.items, recording->files.count);
	if (trace->kept_from_ns)
		cw_trace_problem(trace, false,
		                 "this holds the last %s of the run, from %s to %s: --keep-last "
		                 "has dropped what came before",
		                 cw_text_duration(trace->wall_ns - trace->kept_from_ns).text,
		                 cw_text_duration(trace->kept_from_ns).text,
		                 cw_text_duration(trace->wall_ns).text);
	cw_job_note_missing_ranks(trace, recording->files.items, recording->files.count);
	trace->nr_early_losses = trace->nr_losses;
}

/* The leader's list holds, since a job that still runs may add files. */
static void agree_on_files(struct cw_team *team, cw_text_vec *paths)
{
	cw_buf all = { 0 };

	cw_vec_each(path, paths)
		cw_buf_append(&all, *path, strlen(*path) + 1);
	cw_text_vec_free(paths);
	cw_team_broadcast(team, &all);
	for (size_t at = 0; at < all.count; at += strlen((char *)all.items + at) + 1)
		cw_vec_push(paths, cw_strdup((char *)all.items + at));
	cw_vec_free(&all);
}

int cw_recording_open(struct cw_trace *trace, struct cw_error *error)
{
	struct recording *recording = cw_new(struct recording);
	cw_text_vec paths = { 0 };
	int result = cw_team_leads(trace->team) ? cw_recording_list_files(trace->path, &paths) : 0;

	recording->input = (struct cw_input){ .read = read_parts,
		                              .close = close_recording,
		                              .correct_clocks = correct_clocks };
	trace->input = &recording->input;
	if (result == -ENOTDIR)
		cw_vec_push(&paths, cw_strdup(trace->path));
	agree_on_files(trace->team, &paths);
	errno = -result;
	if (paths.count)
		result = add_files(trace, recording, &paths, error);
	else if (result)
		result = cw_fail_errno(error, "cannot read %s", trace->path);
	else
		result = cw_fail(
			error,
			"%s is not a Causeway recording: it holds no " CW_RECORDING_FILE_SUFFIX
			" file",
			trace->path);
	cw_text_vec_free(&paths);
	if (!result)
		finish_tables(trace, recording);
	return result;
}
