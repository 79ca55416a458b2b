#include "recorder/flight.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "recorder/flight_definitions.h"
#include "recorder/flight_stacks.h"
#include "recorder/output.h"
#include "recorder/verdict.h"

/* What is kept is in about this many. */
#define NR_SEGMENTS 8u
/* For the headers of chunks and the small ones that come unasked. */
#define SLACK_BYTES 2048u
#define MIN_REWRITTEN_BYTES 2048u

static const struct cw_keep *limits(const struct cw_flight *flight)
{
	return &flight->recorder->options->keep;
}

static bool fail(struct cw_flight *flight, int number)
{
	flight->recorder->writer.is_full = true;
	flight->recorder->writer.write_errno = number;
	return false;
}

static bool put(struct cw_flight *flight, struct cw_writer *file, enum cw_chunk_kind kind,
                cw_buf *entries)
{
	uint64_t size = file->size;

	if (file == &flight->definitions)
		cw_buf_append(&flight->history, entries->items, entries->count);
	if (!cw_writer_put(file, kind, entries))
		return fail(flight, file->write_errno);
	flight->nr_bytes += file->size - size;
	return true;
}

static uint32_t first_number(const struct cw_flight *flight)
{
	return flight->closed.count ? flight->closed.items->number : flight->number;
}

static void put_numbers(cw_buf *entries, enum cw_entry_kind kind, const uint64_t *numbers,
                        size_t count)
{
	cw_buf body = { 0 };

	for (size_t i = 0; i < count; i++)
		cw_buf_varint(&body, numbers[i]);
	cw_entry_append(entries, kind, &body);
	cw_vec_free(&body);
}

void cw_flight_put_segment_entry(const struct cw_flight *flight, cw_buf *entries)
{
	put_numbers(entries, CW_ENTRY_SEGMENT, &flight->begins_ns, 1);
}

static bool mark_segment(struct cw_flight *flight, enum cw_chunk_kind kind)
{
	cw_buf entries = { 0 };

	cw_flight_put_segment_entry(flight, &entries);

	bool is_written = put(flight, &flight->events, kind, &entries);

	cw_vec_free(&entries);
	return is_written;
}

static void put_list(const struct cw_flight *flight, cw_buf *entries)
{
	const uint64_t fields[] = { first_number(flight), flight->number, limits(flight)->ns };

	put_numbers(entries, CW_ENTRY_SEGMENTS, fields, CW_COUNT(fields));
}

static bool list_segments(struct cw_flight *flight)
{
	cw_buf entries = { 0 };

	put_list(flight, &entries);

	bool is_written = put(flight, &flight->definitions, CW_CHUNK_DEFINITIONS, &entries);

	cw_vec_free(&entries);
	return is_written;
}

/* Number 0 is where the definitions are rewritten. A new string. */
static char *name_of(const struct cw_flight *flight, uint32_t number)
{
	return cw_segment_file(flight->recorder->session.file_name, number);
}

static int create_file(const struct cw_flight *flight, uint32_t number)
{
	char *name = name_of(flight, number);
	int fd = cw_output_begin_file(flight->recorder->session.folder_fd, name);

	free(name);
	return fd;
}

static void remove_file(const struct cw_flight *flight, uint32_t number)
{
	char *name = name_of(flight, number);

	unlinkat(flight->recorder->session.folder_fd, name, 0);
	free(name);
}

/* The list changes first, so that a kill never leaves it naming a file that is gone. */
static void drop_oldest(struct cw_flight *flight)
{
	struct cw_closed_segment oldest = *flight->closed.items;

	memmove(flight->closed.items, flight->closed.items + 1,
	        --flight->closed.count * sizeof(oldest));
	flight->dropped_until_ns = oldest.latest_ns;
	if (list_segments(flight))
		remove_file(flight, oldest.number);
}

static bool has_room(const struct cw_flight *flight, uint64_t wanted)
{
	uint64_t size = flight->definitions.size + flight->events.size + wanted + SLACK_BYTES;

	cw_vec_each(segment, &flight->closed)
		size += segment->size;
	return !limits(flight)->bytes || size <= limits(flight)->bytes;
}

/* One closed segment always stays, since the open one may be empty. */
static void make_room(struct cw_flight *flight, const cw_buf *entries)
{
	/* Compressing them twice is only worth it near the limit. */
	uint64_t wanted =
		has_room(flight, entries->count) ? 0 : cw_writer_measure(&flight->events, entries);

	while (!has_room(flight, wanted) && flight->closed.count > 1 &&
	       !flight->recorder->writer.is_full)
		drop_oldest(flight);
	if (!has_room(flight, 0) && !flight->is_over_limit) {
		flight->is_over_limit = true;
		flight->must_tell = true;
	}
}

static bool put_definitions(struct cw_flight *flight, enum cw_chunk_kind kind, cw_buf *entries)
{
	for (struct cw_cursor in = cw_buf_cursor(entries); cw_cursor_left(&in);) {
		const uint8_t *start = in.at;
		cw_buf *out =
			cw_read_varint(&in) == CW_ENTRY_STACKS ? &flight->stacks : &flight->others;

		cw_read_blob(&in);
		cw_buf_append(out, start, (size_t)(in.at - start));
	}
	if (kind == CW_CHUNK_END)
		mark_segment(flight, CW_CHUNK_END);
	if (put(flight, &flight->definitions, kind, &flight->others))
		return put(flight, &flight->events, CW_CHUNK_DEFINITIONS, &flight->stacks);
	/* They refer to what was lost. */
	flight->stacks.count = 0;
	return false;
}

static bool divert(struct cw_flight *flight, enum cw_chunk_kind kind, cw_buf *entries)
{
	make_room(flight, entries);
	return kind == CW_CHUNK_EVENTS ? put(flight, &flight->events, kind, entries)
	                               : put_definitions(flight, kind, entries);
}

/* The new file takes the old one's name, lock and descriptor. After a failure the old one stays. */
static void rewrite_definitions(struct cw_flight *flight)
{
	const struct cw_session *session = &flight->recorder->session;
	struct cw_writer file;

	cw_flight_prune_definitions(&flight->history, first_number(flight));
	make_room(flight, &flight->history);
	flight->rewritten_size = flight->definitions.size;

	int fd = create_file(flight, 0);

	if (fd < 0)
		return;

	char *name = name_of(flight, 0);

	cw_writer_init(&file, fd, 0);
	cw_writer_put_definitions(&file, &flight->history);
	if (!file.is_full &&
	    !renameat(session->folder_fd, name, session->folder_fd, session->file_name)) {
		dup3(fd, session->output_fd, O_CLOEXEC);
		flight->rewritten_size = flight->definitions.size = file.size;
		flight->definitions.sequence = file.sequence;
	} else {
		remove_file(flight, 0);
	}
	cw_writer_free(&file);
	close(fd);
	free(name);
}

static bool open_segment(struct cw_flight *flight, uint64_t now_ns)
{
	int fd = create_file(flight, flight->number + 1);

	if (fd < 0)
		return fail(flight, errno);
	if (flight->number) {
		mark_segment(flight, CW_CHUNK_END);
		flight->begins_ns = flight->recorder->encoder.latest_ns;
		cw_vec_push(&flight->closed,
		            (struct cw_closed_segment){ flight->number, flight->events.size, now_ns,
		                                        flight->begins_ns });
		close(flight->events.fd);
	}
	flight->events.fd = fd;
	flight->events.size = sizeof(struct cw_file_header);
	flight->events.sequence = 0;
	flight->number++;
	flight->opened_ns = now_ns;
	return mark_segment(flight, CW_CHUNK_DEFINITIONS);
}

void cw_flight_start(struct cw_recorder *recorder)
{
	const struct cw_keep *keep = &recorder->options->keep;

	if (!keep->ns && !keep->bytes)
		return;

	struct cw_flight *flight = cw_new(struct cw_flight);

	flight->recorder = recorder;
	cw_writer_init(&flight->definitions, recorder->session.output_fd, 0);
	cw_writer_init(&flight->events, -1, 0);
	recorder->writer.flight = flight;
	recorder->writer.divert = divert;
	if (keep->bytes)
		recorder->writer.batch_bytes =
			CW_MIN(recorder->writer.batch_bytes, keep->bytes / NR_SEGMENTS / 4);
	/* The first chunk has the address for steering, and a reader must know of the segments. */
	if (open_segment(flight, 0))
		put_list(flight, &recorder->catalog.entries);
	cw_catalog_flush(&recorder->catalog, &recorder->writer, false);
}

void cw_flight_advance(struct cw_recorder *recorder)
{
	struct cw_flight *flight = recorder->writer.flight;

	if (!flight || recorder->writer.is_full)
		return;

	const struct cw_keep *keep = limits(flight);
	uint64_t now_ns = cw_recorder_now(recorder);

	if (flight->must_tell)
		cw_catalog_problem(
			&recorder->catalog, false,
			"the recording outgrew the %s of --keep-last, since names, symbols and "
			"live threads are never dropped. Raise it",
			cw_text_bytes(keep->bytes).text);
	flight->must_tell = false;
	/* The last seconds are counted from the program's end, however long finishing takes. */
	while (keep->ns && !recorder->is_finishing && flight->closed.count &&
	       !recorder->writer.is_full && flight->closed.items->closed_ns + keep->ns < now_ns)
		drop_oldest(flight);
	if (!(keep->ns && now_ns - flight->opened_ns >= keep->ns / NR_SEGMENTS) &&
	    !(keep->bytes && flight->nr_bytes >= keep->bytes / NR_SEGMENTS))
		return;
	if (!open_segment(flight, now_ns) || !list_segments(flight))
		return;
	if (flight->definitions.size >= 2 * flight->rewritten_size + MIN_REWRITTEN_BYTES)
		rewrite_definitions(flight);
	cw_flight_restart_stacks(recorder);
	cw_write_progress(recorder);
	cw_catalog_flush(&recorder->catalog, &recorder->writer, false);
	flight->nr_bytes = 0;
}

bool cw_flight_has_dropped(const struct cw_recorder *recorder, uint64_t ns)
{
	const struct cw_flight *flight = recorder->writer.flight;

	return flight &&
	       (flight->dropped_until_ns > ns ||
	        (limits(flight)->ns && ns + limits(flight)->ns < cw_recorder_now(recorder)));
}
