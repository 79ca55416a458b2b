/*
 * The parts of the recorder that act as time passes: causal experiments, on a board that the
 * program may spoil, and the flight recorder.
 */
#include "recorder.h"

#include "format/causal.h"
#include "recorder/causal.h"
#include "recorder/causal_options.h"

#define MAX_STEPS 300u

enum step { SAMPLE, WORD, COUNT_VISITS, SCRIBBLE, PASS_TIME, NR_STEPS };

/* The module has no symbols, so the candidates come from an earlier run. */
static const struct cw_causal_history history = {
	.places = { (struct cw_code_place[]){ { "./module", "f", "a.c", 1 },
	                                      { "./module", "g", "a.c", 9 } },
	            2 },
	.addresses = { (struct cw_earlier_address[]){ { 0, 0, 1 }, { 16, 1, 1 } }, 2 },
	.candidates = { (struct cw_earlier_candidate[]){ { "f", 60 }, { "g", 40 } }, 2 },
	.nr_samples = 100,
};

static enum cw_causal_scope scope_of(void *unused, const struct cw_code_place *place)
{
	return CW_CHOSEN;
}

static unsigned use_of_span(void *unused, const char *name)
{
	return (unsigned)*name % 4;
}

static void publish(struct cw_recorder *recorder, enum cw_stream_kind stream, uint8_t thread,
                    cw_buf *records)
{
	fuzz_publish(recorder,
	             (struct cw_block){
			     .sealed = 1, .image = 1, .thread = 1u + thread % 2, .stream = stream },
	             records);
	cw_vec_free(records);
}

static void add_sample(struct cw_recorder *recorder, struct cw_cursor *in)
{
	uint8_t code = fuzz_byte(in);
	uint64_t fields[5] = { code < UINT8_MAX ? fuzz_byte(in) : UINT32_MAX };
	size_t count = 1 + (size_t)code / 2 % 5;
	cw_buf records = { 0 };

	for (size_t i = 1; i < count; i++)
		fields[i] = cw_frame_in_module(1, fuzz_byte(in));
	fuzz_add_record(&records, CW_RECORD_SAMPLE, cw_recorder_now(recorder),
	                cw_cursor_of(fields, count * sizeof(*fields)), 0);
	publish(recorder, CW_STREAM_SAMPLES, code / 8, &records);
}

static void add_word(struct cw_recorder *recorder, struct cw_cursor *in)
{
	uint8_t code = fuzz_byte(in), count = fuzz_byte(in) % 8;
	uint64_t word = cw_word(1 + code % 15u, code / 16 % 4, fuzz_byte(in) * CW_NS_PER_US);
	cw_buf records = { 0 };

	fuzz_add_record(&records, CW_RECORD_CLOCK, cw_recorder_now(recorder), fuzz_take(in, 0), 0);
	for (size_t i = 0; i <= count; i++)
		cw_buf_append(&records, &word, sizeof(word));
	publish(recorder, CW_STREAM_EVENTS, code / 64, &records);
}

static void count_visits(struct cw_causal_board *board, struct cw_cursor *in)
{
	uint8_t code = fuzz_byte(in);
	struct cw_coz_counter *counter = &board->coz_counters[code % 4];

	board->nr_coz_counters |= 4;
	counter->type = 1 + code % 3u;
	counter->count += (uint64_t)fuzz_byte(in) << code / 4;
}

/* The recorder reads only the words at the start, and the counters. */
static void scribble(struct cw_causal_board *board, struct cw_cursor *in)
{
	uint8_t code = fuzz_byte(in);
	uint8_t *start = code % 2 ? (uint8_t *)board : (uint8_t *)&board->coz_counters[code / 2];
	uint8_t *place = start + fuzz_byte(in);
	struct cw_cursor bytes = fuzz_take(in, 4);

	memcpy(place, bytes.at, cw_cursor_left(&bytes));
}

static void pass_time(struct cw_recorder *recorder, uint8_t code)
{
	recorder->session.timebase.origin_ns -= code * CW_NS_PER_MS;
	if (recorder->session.causal)
		cw_causal_step(recorder, cw_recorder_now(recorder));
	cw_drain(recorder);
	cw_recorder_flush(recorder);
}

void fuzz_experiments(struct cw_cursor in)
{
	struct cw_cursor whole = in;
	uint8_t mode = fuzz_byte(&in);
	struct cw_causal_options causal = { .end_to_end = mode & 2,
		                            .speedups = { (uint32_t[]){ 20, 50, 100 }, 3 },
		                            .scope_of = scope_of,
		                            .use_of_span = mode & 4 ? use_of_span : NULL,
		                            .history = history };
	struct cw_run_options options = {
		(char *[]){ "program", NULL },
		.settings = { CW_NS_PER_MS },
		.keep = { mode & 8 ? 200 * CW_NS_PER_MS : 0, mode & 16 ? 8192 : 0 },
		.causal = mode & 24 ? NULL : &causal,
	};
	struct cw_recorder *recorder = fuzz_recorder_begin(&options);
	struct cw_causal_pages *pages =
		cw_arena_pages(&recorder->session.arena,
	                       recorder->session.grant.settings.causal_page, CW_CAUSAL_PAGES);

	for (uint32_t id = 1; id < 4; id++)
		fuzz_define(recorder, CW_RECORD_NAME, &(struct cw_record_name){ .id = id },
		            sizeof(struct cw_record_name), &"abc"[id - 1]);
	for (unsigned i = 0; i < MAX_STEPS && cw_cursor_left(&in); i++) {
		enum step step = fuzz_byte(&in) % NR_STEPS;

		if (step == SAMPLE)
			add_sample(recorder, &in);
		else if (step == WORD)
			add_word(recorder, &in);
		else if (step == COUNT_VISITS && pages)
			count_visits(&pages->board, &in);
		else if (step == SCRIBBLE && pages)
			scribble(&pages->board, &in);
		else
			pass_time(recorder, fuzz_byte(&in));
	}
	fuzz_recorder_end(recorder);
	fuzz_command(FUZZ_RECORDING, whole);
}
