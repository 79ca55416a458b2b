#include "recorder.h"

#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <unistd.h>

#include "binary/symbols.h"
#include "format/segments.h"
#include "recorder/causal.h"
#include "recorder/flight.h"
#include "recorder/server.h"
#include "recorder/verdict.h"

/* No process can have it, so nothing is read from /proc. */
#define PID 5000000
/* Few, so that they are quick to clear. */
#define ARENA_PAGES (4 * CW_ARENA_FIRST_SEGMENT_PAGES)

/* Their threads never end, so every input gets the same ones. */
static struct cw_session session;
static struct cw_server *server;
static struct cw_symbolizer *symbolizer;
static uint32_t last_segment;

void fuzz_add_record(cw_buf *records, uint32_t kind, uint64_t ticks, struct cw_cursor fields,
                     size_t size)
{
	struct cw_record head = { kind << CW_WORD_TYPE_BITS,
		                  (uint32_t)CW_MAX(size, sizeof(head) + cw_cursor_left(&fields)),
		                  ticks };
	size_t end = records->count + cw_round_up(head.size, 8);

	cw_buf_append(records, &head, sizeof(head));
	cw_buf_append(records, fields.at, cw_cursor_left(&fields));
	(void)cw_vec_at(records, end - 1);
}

struct cw_block *fuzz_publish(struct cw_recorder *recorder, struct cw_block owner,
                              const cw_buf *records)
{
	struct cw_arena *arena = &recorder->session.arena;
	size_t size = CW_MIN(records->count, cw_block_capacity(0));
	uint32_t page;
	struct cw_block *block = cw_arena_carve(arena, 1, &page);

	if (!block || !size)
		return NULL;
	*block = owner;
	cw_arena_open(arena, block, page);
	memcpy(block->records, records->items, size);
	block->used_bytes = (uint32_t)size;
	block->sealed = owner.sealed;
	arena->control->backlog_bytes += owner.sealed ? CW_PAGE_BYTES : 0;
	return block;
}

void fuzz_define(struct cw_recorder *recorder, uint32_t kind, const void *record, size_t size,
                 const char *tail)
{
	cw_buf fields = { 0 }, records = { 0 };

	cw_buf_append(&fields, (const struct cw_record *)record + 1,
	              size - sizeof(struct cw_record));
	cw_buf_append(&fields, tail, strlen(tail));
	fuzz_add_record(&records, kind, 0, cw_buf_cursor(&fields), 0);
	fuzz_publish(recorder, (struct cw_block){ .sealed = 1, .image = 1 }, &records);
	cw_vec_free(&fields);
	cw_vec_free(&records);
}

static void create_session(const struct cw_run_options *options)
{
	static struct cw_run_options plain;
	struct cw_error error;

	plain = *options;
	plain.causal = NULL;
	if (cw_session_create(&session, &plain, &error))
		abort();
	session.arena.nr_pages = ARENA_PAGES;
	for (uint32_t page = CW_ARENA_CONTROL_PAGES; page < ARENA_PAGES; page++)
		cw_arena_pages(&session.arena, page, 1);
	session.folder_fd = AT_FDCWD;
	session.file_name = FUZZ_RECORDING;
	session.launcher_fd = -1;
	session.program = session.recording = "program";
	session.pid = PID;
	server = cw_server_new(&session);
	symbolizer = cw_symbolizer_new(NULL);
}

/* Those of the last input. */
static void remove_segments(void)
{
	for (; last_segment; last_segment--) {
		char *name = cw_segment_file(FUZZ_RECORDING, last_segment);

		unlink(name);
		free(name);
	}
}

struct cw_recorder *fuzz_recorder_begin(const struct cw_run_options *options)
{
	static const struct cw_file_header header = { CW_RECORDING_MAGIC, CW_RECORDING_VERSION,
		                                      sizeof(header) };
	struct cw_recorder *recorder = cw_new(struct cw_recorder);

	if (!server)
		create_session(options);
	session.arena.control->next_page = CW_ARENA_CONTROL_PAGES;
	*recorder = (struct cw_recorder){ session, options, .server = server };
	recorder->session.options = options;
	recorder->catalog.symbolizer = symbolizer;
	/* A tick is a nanosecond, and a second has passed. */
	recorder->session.timebase =
		(struct cw_timebase){ .origin_ns = cw_monotonic_ns() - CW_NS_PER_S };
	for (uint64_t ns = 0; ns <= CW_NS_PER_S; ns += CW_NS_PER_S / 2)
		cw_vec_push(&recorder->session.timebase.pairs, (struct cw_time_pair){ ns, ns });
	fuzz_file(FUZZ_RECORDING, cw_cursor_of(&header, sizeof(header)));
	recorder->session.output_fd = open(FUZZ_RECORDING, O_WRONLY | O_APPEND);
	cw_writer_init(&recorder->writer, recorder->session.output_fd, options->max_bytes);
	if (options->causal)
		recorder->session.causal =
			cw_causal_new(&recorder->session, &(struct cw_error){ 0 });
	cw_process_add(recorder, PID, 0);
	cw_write_preamble(recorder);
	remove_segments();
	cw_flight_start(recorder);
	fuzz_define(recorder, CW_RECORD_IMAGE, &(struct cw_record_image){ .pid = PID },
	            sizeof(struct cw_record_image), "program");
	fuzz_define(recorder, CW_RECORD_MODULE, &(struct cw_record_module){ .id = 1 },
	            sizeof(struct cw_record_module), "./module");
	cw_drain(recorder);
	return recorder;
}

/* A recorder frees nothing, as it ends with its process. This is what would add up here. */
static void free_the_bulk(struct cw_recorder *recorder)
{
	struct cw_flight *flight = recorder->writer.flight;

	cw_vec_each(entry, &recorder->catalog.modules) {
		if ((*entry)->symbols)
			cw_symbols_close((*entry)->symbols);
		else if (!(*entry)->was_opened && (*entry)->fd >= 0)
			close((*entry)->fd);
	}
	if (flight) {
		last_segment = flight->number;
		close(flight->events.fd);
		cw_writer_free(&flight->definitions);
		cw_writer_free(&flight->events);
	}
	close(recorder->writer.fd);
	cw_writer_free(&recorder->writer);
	cw_vec_free(&recorder->names);
	cw_vec_free(&recorder->modules);
	free(recorder);
}

void fuzz_recorder_end(struct cw_recorder *recorder)
{
	cw_drain(recorder);
	recorder->is_finishing = true;
	while (recorder->tasks.live.count) {
		cw_vec_each(process, &recorder->tasks.live)
			cw_process_mark_gone(recorder, *process);
		cw_drain(recorder);
	}
	if (recorder->session.causal)
		cw_causal_finish(recorder, cw_recorder_now(recorder));
	cw_write_verdict(recorder, cw_recorder_now(recorder));
	free_the_bulk(recorder);
	for (uint32_t page = CW_ARENA_CONTROL_PAGES; page < ARENA_PAGES; page++)
		ASAN_UNPOISON_MEMORY_REGION(cw_arena_pages(&session.arena, page, 1), CW_PAGE_BYTES);
	if (fallocate(session.arena_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
	              (off_t)ARENA_PAGES * CW_PAGE_BYTES))
		abort();
}
