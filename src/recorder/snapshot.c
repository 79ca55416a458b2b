#include "recorder/snapshot.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "format/steering.h"
#include "recorder/flight.h"
#include "recorder/verdict.h"

void cw_snapshot_catch_up(struct cw_recorder *recorder)
{
	struct cw_catalog *catalog = &recorder->catalog;

	cw_vec_each(entry, &recorder->tasks.live) {
		struct cw_task_process *process = *entry;

		if (process->is_gone || !process->image)
			continue;
		cw_process_describe(recorder, process);
		cw_vec_each(thread, &process->image->threads)
			cw_catalog_put_track(catalog, &(*thread)->track);
	}
	cw_vec_each(process, &recorder->tasks.ended)
		if ((*process)->was_followed)
			cw_process_describe(recorder, *process);
	cw_counts_snapshot(recorder);
	cw_write_progress(recorder);
	cw_recorder_flush(recorder);
}

int cw_snapshot_send_file(int client, uint32_t segment, int fd, uint64_t size)
{
	struct cw_steering_reply reply = { CW_ANSWER_FILE, segment, size };

	return cw_handshake_send(client, &reply, sizeof(reply), fd);
}

/* Opened anew, since our own descriptor is only for writing, and holds the lock. */
static int send_written(const struct cw_recorder *recorder, int client, uint32_t segment,
                        uint64_t size)
{
	char *name = cw_segment_path(recorder->session.file_name, segment);
	int fd = openat(recorder->session.folder_fd, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	int result = fd < 0 ? -errno : cw_snapshot_send_file(client, segment, fd, size);

	if (fd >= 0)
		close(fd);
	free(name);
	return result;
}

/* Sends what `writer` has written, then chunks that follow on from it. Empties the buffers. */
static int send_ended(const struct cw_recorder *recorder, int client, uint32_t segment,
                      const struct cw_writer *writer, cw_buf *events, cw_buf *end)
{
	struct cw_writer tail;
	int result = send_written(recorder, client, segment, writer->size);
	int fd = result ? -1 : memfd_create("snapshot", MFD_CLOEXEC);

	if (fd < 0)
		return result ? result : -errno;
	cw_writer_init(&tail, fd, 0);
	tail.sequence = writer->sequence;
	tail.size = 0;
	cw_writer_put(&tail, CW_CHUNK_EVENTS, events);
	cw_writer_put(&tail, CW_CHUNK_END, end);
	result = tail.is_full ? -tail.write_errno
	                      : cw_snapshot_send_file(client, segment, fd, tail.size);
	cw_writer_free(&tail);
	close(fd);
	return result;
}

/* Closes a copy, as the lane itself goes on. It has nothing pending after a flush. */
static void end_open_spans(struct cw_encoder *encoder, const struct cw_span_encoder *lane,
                           uint64_t ns)
{
	struct cw_span_encoder copy = { .track = lane->track,
		                        .holds_calls = lane->holds_calls,
		                        .last_ns = lane->last_ns };

	cw_vec_each(span, &lane->open)
		cw_vec_push(&copy.open, *span);
	cw_buf_append(&copy.open_annotations, lane->open_annotations.items,
	              lane->open_annotations.count);
	cw_span_encoder_close(encoder, &copy, ns);
}

static cw_buf last_events(const struct cw_recorder *recorder, uint64_t ns)
{
	struct cw_encoder encoder = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&recorder->tasks.threads, &position));) {
		const struct cw_task_thread *thread = (void *)(uintptr_t)slot->value;

		for (size_t i = 0; i < CW_COUNT(thread->lanes); i++)
			end_open_spans(&encoder, &thread->lanes[i], ns);
		end_open_spans(&encoder, &thread->calls, ns);
		for (size_t i = 0; i < CW_COUNT(thread->functions); i++)
			end_open_spans(&encoder, &thread->functions[i], ns);
	}
	cw_vec_free(&encoder.body);
	cw_vec_free(&encoder.pending);
	return encoder.entries;
}

/* Into the catalog's entries, but not among the problems that the real recording has had. */
static void put_last_word(struct cw_recorder *recorder, uint64_t ns)
{
	struct cw_catalog *catalog = &recorder->catalog;
	struct cw_intern problems = catalog->problems;

	catalog->problems = (struct cw_intern){ 0 };
	cw_catalog_problem(
		catalog, false,
		"this is a snapshot of a run that went on. Regions that were open end with it");
	cw_write_totals(recorder, ns);
	cw_intern_free(&catalog->problems);
	catalog->problems = problems;
}

int cw_snapshot_send(struct cw_recorder *recorder, int client)
{
	const struct cw_flight *flight = recorder->writer.flight;
	const struct cw_writer *file = flight ? &flight->definitions : &recorder->writer;
	uint64_t ns = cw_recorder_now(recorder);
	int result = 0;
	cw_buf events = recorder->writer.is_full ? (cw_buf){ 0 } : last_events(recorder, ns);
	cw_buf end = { 0 };

	if (flight) {
		cw_vec_each(segment, &flight->closed)
			if (!result)
				result = send_written(recorder, client, segment->number,
				                      segment->size);
		cw_flight_put_segment_entry(flight, &end);
		if (!result)
			result = send_ended(recorder, client, flight->number, &flight->events,
			                    &events, &end);
	}
	put_last_word(recorder, ns);
	if (!result)
		result = send_ended(recorder, client, 0, file, &events, &recorder->catalog.entries);
	recorder->catalog.entries.count = 0;
	cw_vec_free(&events);
	cw_vec_free(&end);
	return result;
}
