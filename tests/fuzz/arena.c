/* The recorder on an arena full of rubbish; then the reader, on what it made of that. */
#include "recorder.h"

#include <sanitizer/asan_interface.h>

#define MAX_STEPS 200u

/* Each is a byte of the input, and takes what follows it. */
enum step { RECORD, WORD, RAW, PUBLISH, DRAIN, END_PROCESS, SCRIBBLE, NR_STEPS };

/* So that few bytes make an event that is taken. */
static void define_things(struct cw_recorder *recorder)
{
	for (uint32_t id = 1; id <= CW_NR_CATEGORIES; id++)
		fuzz_define(recorder, CW_RECORD_NAME,
		            &(struct cw_record_name){ .id = id, .category = id - 1 },
		            sizeof(struct cw_record_name), id % 2 ? "step" : "a,b");
	fuzz_define(recorder, CW_RECORD_AGENT,
	            &(struct cw_record_agent){ .id = 1, .backend = 1, .type = 1 },
	            sizeof(struct cw_record_agent), "");
}

static void add_word(cw_buf *records, struct cw_cursor *in)
{
	uint8_t code = fuzz_byte(in);
	uint64_t word = cw_word(code % 16, code / 16, fuzz_byte(in));

	cw_buf_append(records, &word, sizeof(word));
}

static void add_record(cw_buf *records, struct cw_cursor *in)
{
	uint8_t kind = fuzz_byte(in), time = fuzz_byte(in), size = fuzz_byte(in);

	fuzz_add_record(records, kind % 64, time * CW_NS_PER_MS, fuzz_take(in, fuzz_byte(in)),
	                size);
}

/* Unless the lengths are to be spoilt, any read past what is published is a fault. */
static void publish(struct cw_recorder *recorder, cw_buf *records, uint8_t code, bool may_scribble)
{
	struct cw_block *block = fuzz_publish(recorder,
	                                      (struct cw_block){ .stream = code % 8,
	                                                         .image = 1 + (code >> 3) % 4,
	                                                         .thread = 1 + (code >> 5) % 4,
	                                                         .sealed = code >> 7 },
	                                      records);

	if (block && !may_scribble)
		ASAN_POISON_MEMORY_REGION(block->records + block->used_bytes,
		                          cw_block_capacity(0) - block->used_bytes);
	records->count = 0;
}

static void scribble(struct cw_recorder *recorder, struct cw_cursor *in)
{
	uint8_t *page = (uint8_t *)recorder->session.arena.control +
	                (size_t)(fuzz_byte(in) % 32) * CW_PAGE_BYTES;
	uint8_t *word = page + (size_t)fuzz_byte(in) * 4;
	struct cw_cursor bytes = fuzz_take(in, 4);

	memcpy(word, bytes.at, cw_cursor_left(&bytes));
}

void fuzz_arena(struct cw_cursor in)
{
	struct cw_cursor whole = in;
	uint8_t mode = fuzz_byte(&in);
	bool may_scribble = mode & 1;
	struct cw_run_options options = {
		(char *[]){ "program", NULL },
		.settings = { CW_NS_PER_MS, .wall = mode & 2, .nr_events = mode >> 2 & 1 },
		.max_bytes = mode & 8 ? 4096 : 0,
	};
	struct cw_recorder *recorder = fuzz_recorder_begin(&options);
	cw_buf records = { 0 };

	define_things(recorder);
	for (unsigned i = 0; i < MAX_STEPS && cw_cursor_left(&in); i++) {
		enum step step = fuzz_byte(&in) % NR_STEPS;
		size_t nr_live = recorder->tasks.live.count;

		if (step == RECORD) {
			add_record(&records, &in);
		} else if (step == WORD) {
			add_word(&records, &in);
		} else if (step == RAW && cw_cursor_left(&in) >= 8) {
			cw_buf_append(&records, fuzz_take(&in, 8).at, 8);
		} else if (step == PUBLISH) {
			publish(recorder, &records, fuzz_byte(&in), may_scribble);
		} else if (step == DRAIN) {
			cw_drain(recorder);
			cw_recorder_flush(recorder);
		} else if (step == END_PROCESS && nr_live) {
			cw_process_mark_gone(recorder,
			                     recorder->tasks.live.items[fuzz_byte(&in) % nr_live]);
		} else if (step == SCRIBBLE && may_scribble) {
			scribble(recorder, &in);
		}
	}
	cw_vec_free(&records);
	fuzz_recorder_end(recorder);
	fuzz_command(FUZZ_RECORDING, whole);
}
