/*
 * The runtime's writers against the recorder's drain, in one process under ThreadSanitizer. Every
 * event must come once, in order, and after the name that it refers to.
 */
#include "unit.h"

#include "recorder/decode.h"
#include "runtime/stream.h"

enum { NR_WRITERS = 3, NR_EVENTS = 30000, EVENTS_PER_NAME = 500, EVENTS_PER_BLOCK = 70 };

struct cw_runtime cw_runtime;
struct cw_grant cw_grant;

static _Atomic unsigned nr_writing = NR_WRITERS;
static bool is_defined[NR_WRITERS * NR_EVENTS / EVENTS_PER_NAME + 1];
static uint32_t nr_taken[NR_WRITERS + 1];

/* The linker puts these between the drain and the rest of the recorder. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(cw_take_definition) __wrap_cw_take_definition;
__typeof__(cw_take_event) __wrap_cw_take_event;

bool __wrap_cw_take_definition(struct cw_recorder *recorder, uint32_t image,
                               const struct cw_decoded *record)
{
	assert_false(is_defined[record->name.id]);
	return is_defined[record->name.id] = true;
}

bool __wrap_cw_take_event(struct cw_recorder *recorder, struct cw_task_thread *thread,
                          struct cw_span_encoder *lane, const struct cw_decoded *record)
{
	assert_true(is_defined[record->range.name]);
	assert_int_equal(record->range.id, nr_taken[thread->id]++);
	return true;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void *write_events(void *unused)
{
	struct cw_stream stream = { .kind = CW_STREAM_EVENTS,
		                    .thread = ++cw_runtime.control->last_thread };
	struct cw_record_name name = { 0 };

	for (uint32_t i = 0; i < NR_EVENTS; i++) {
		if (i % EVENTS_PER_NAME == 0) {
			name.id = ++cw_runtime.control->last_name;
			(name.id % 2 ? cw_define : cw_post)(CW_DRAFT(CW_RECORD_NAME, name));
		}

		struct cw_record_range event = { .id = i, .name = name.id };

		cw_stream_put(&stream, CW_DRAFT(CW_RECORD_RANGE_BEGIN, event), CW_ORDINARY);
		/* So that blocks change hands often. One writer keeps its own open for longer. */
		if (stream.thread > 1 && i % EVENTS_PER_BLOCK == 0)
			cw_stream_close(&stream);
	}
	cw_stream_close(&stream);
	nr_writing--;
	return NULL;
}

static void writers_and_the_drain_do_not_race(void **state)
{
	static struct cw_recorder recorder;
	struct cw_run_options options = { .settings.backlog_budget_bytes = 256 << 10 };
	pthread_t writers[NR_WRITERS];
	struct cw_error error;

	assert_int_equal(cw_session_create(&recorder.session, &options, &error), 0);
	/* The sanitizer must see one address for each byte, so both sides share their mappings. */
	cw_arena_block(&recorder.session.arena, 16 * CW_ARENA_FIRST_SEGMENT_PAGES, 0);
	cw_grant = recorder.session.grant;
	cw_runtime = (struct cw_runtime){ recorder.session.arena.control, .image = 1,
		                          .process = &(struct cw_process){ 0 },
		                          .arena = recorder.session.arena };
	recorder.options = &options;
	cw_image_add(&recorder, cw_process_add(&recorder, 1, 0), 1, 0);
	for (int i = 0; i < NR_WRITERS; i++)
		pthread_create(&writers[i], NULL, write_events, NULL);
	for (bool is_last = false; !is_last; cw_drain(&recorder))
		is_last = !nr_writing;
	for (int i = 0; i < NR_WRITERS; i++) {
		pthread_join(writers[i], NULL);
		assert_int_equal(nr_taken[i + 1], NR_EVENTS);
	}
	assert_int_equal(cw_runtime.control->backlog_bytes, 0);
	assert_int_equal(recorder.catalog.problems.entries.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(writers_and_the_drain_do_not_race) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
