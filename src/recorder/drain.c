#include "recorder/decode.h"

#include <sys/resource.h>

#include "base/futex.h"
#include "recorder/call_tracks.h"
#include "recorder/functions.h"

/* With less, the arena may have no room for definitions, or not be mapped whole. */
#define CRAMPED_FILE_BYTES (16u << 20)
#define CRAMPED_SPACE_BYTES (256u << 20)

static const uint16_t fixed_bytes[CW_NR_RECORD_KINDS] = {
	[CW_RECORD_IMAGE] = sizeof(struct cw_record_image),
	[CW_RECORD_FORK] = sizeof(struct cw_record_id),
	[CW_RECORD_EXEC] = sizeof(struct cw_record_exec),
	[CW_RECORD_EXEC_FAILED] = sizeof(struct cw_record_exec),
	[CW_RECORD_EXIT] = sizeof(struct cw_record_exit),
	[CW_RECORD_REAPED] = sizeof(struct cw_record_reaped),
	[CW_RECORD_PAUSE] = sizeof(struct cw_record_pause),
	[CW_RECORD_SAMPLER] = sizeof(struct cw_record_sampler),
	[CW_RECORD_HOLDING] = sizeof(struct cw_record_holding),
	[CW_RECORD_NAME] = sizeof(struct cw_record_name),
	[CW_RECORD_MODULE] = sizeof(struct cw_record_module),
	[CW_RECORD_MODULE_GONE] = sizeof(struct cw_record_id),
	[CW_RECORD_PROBLEM] = sizeof(struct cw_record_problem),
	[CW_RECORD_BACKEND] = sizeof(struct cw_record_id),
	[CW_RECORD_AGENT] = sizeof(struct cw_record_agent),
	[CW_RECORD_CODE_OBJECT] = sizeof(struct cw_record_code_object),
	[CW_RECORD_RANK] = sizeof(struct cw_record_id),
	[CW_RECORD_PYTHON] = sizeof(struct cw_record_python),
	[CW_RECORD_PYTHON_SITE] = sizeof(struct cw_record_python_site),
	[CW_RECORD_THREAD] = sizeof(struct cw_record_thread),
	[CW_RECORD_THREAD_END] = sizeof(struct cw_record_thread),
	[CW_RECORD_CLOCK] = sizeof(struct cw_record),
	[CW_RECORD_ANNOTATE] = sizeof(struct cw_record),
	[CW_RECORD_ABANDON] = sizeof(struct cw_record_abandon),
	[CW_RECORD_COUNTER] = sizeof(struct cw_record_counter),
	[CW_RECORD_RANGE_BEGIN] = sizeof(struct cw_record_range),
	[CW_RECORD_RANGE_END] = sizeof(struct cw_record_range),
	[CW_RECORD_SAMPLE] = sizeof(struct cw_record_sample),
	[CW_RECORD_STACK] = sizeof(struct cw_record_id),
	[CW_RECORD_CALL] = sizeof(struct cw_record_call),
	[CW_RECORD_OPERATION] = sizeof(struct cw_record_operation),
	[CW_RECORD_WAIT] = sizeof(struct cw_record_wait),
	[CW_RECORD_ALLOCATION] = sizeof(struct cw_record_allocation),
	[CW_RECORD_FACT] = sizeof(struct cw_record_id),
	[CW_RECORD_VALUES] = sizeof(struct cw_record_id),
	[CW_RECORD_NOTE] = sizeof(struct cw_record_note),
	[CW_RECORD_FINISHED_RANGE] = sizeof(struct cw_record_finished_range),
	[CW_RECORD_EVENT_SAMPLE] = sizeof(struct cw_record_id),
	[CW_RECORD_DEPTH] = sizeof(struct cw_record_id),
	[CW_RECORD_TASK] = sizeof(struct cw_record_task),
	[CW_RECORD_LIVE_STACK] = sizeof(struct cw_record_id),
};

static bool is_cramped(const struct cw_recorder *recorder)
{
	struct rlimit space = { RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &space);
	return recorder->session.arena.nr_pages < CRAMPED_FILE_BYTES / CW_PAGE_BYTES ||
	       space.rlim_cur < CRAMPED_SPACE_BYTES;
}

static void note_damage(struct cw_recorder *recorder)
{
	if (recorder->is_finishing)
		return;
	if (is_cramped(recorder))
		cw_catalog_problem(
			&recorder->catalog, true,
			"some events were left out: there is too little room for the memory that "
			"the program shares with the recorder. Raise ulimit -f or -v");
	else
		cw_catalog_problem(
			&recorder->catalog, true,
			"some events made no sense and were left out: the program may have "
			"written over the memory that it shares with the recorder");
}

/* Returns the bytes that the record takes, or 0 if it is none. */
static size_t read_record(const struct cw_recorder *recorder, const uint8_t *at, size_t available,
                          struct cw_decoded *record)
{
	struct cw_record head;

	if (available < sizeof(head))
		return 0;
	memcpy(&head, at, sizeof(head));

	uint32_t kind = head.tag >> CW_WORD_TYPE_BITS;

	if (cw_word_type(head.tag) || kind >= CW_NR_RECORD_KINDS || head.size < fixed_bytes[kind] ||
	    head.size > available)
		return 0;
	memcpy((uint8_t *)record + offsetof(struct cw_decoded, head), at, fixed_bytes[kind]);
	record->kind = kind;
	record->ns = cw_recorder_ns(recorder, head.ticks);
	record->tail = at + fixed_bytes[kind];
	record->tail_size = head.size - fixed_bytes[kind];
	return cw_round_up(head.size, 8);
}

static struct cw_span_encoder *lane_of(struct cw_recorder *recorder, struct cw_task_thread *thread,
                                       uint32_t stream)
{
	if (stream == CW_STREAM_FUNCTIONS || stream == CW_STREAM_NESTED_FUNCTIONS)
		return cw_functions_lane(recorder, thread, stream);
	return stream == CW_STREAM_CALLS ? cw_calls_of(recorder, thread)
	                                 : &thread->lanes[stream == CW_STREAM_NESTED_EVENTS];
}

static size_t take_next(struct cw_recorder *recorder, const struct cw_watched_block *watched,
                        struct cw_task_thread *thread)
{
	const uint8_t *at = watched->block->records + watched->done_bytes;
	const uint64_t *words = (const uint64_t *)at;
	size_t available = watched->used_bytes - watched->done_bytes;
	struct cw_span_encoder *lane = thread ? lane_of(recorder, thread, watched->stream) : NULL;
	struct cw_decoded record;

	if (thread && cw_word_type(*words))
		return 8 * cw_take_words(recorder, thread, lane, words,
		                         CW_MIN(available / 8,
		                                cw_writer_batch_bytes(&recorder->writer) / 4));

	size_t size = read_record(recorder, at, available, &record);

	if (size && !(thread ? cw_take_event(recorder, thread, lane, &record)
	                     : cw_take_definition(recorder, watched->image, &record)))
		note_damage(recorder);
	return size;
}

static void take_block(struct cw_recorder *recorder, struct cw_watched_block *watched)
{
	struct cw_task_thread *thread = NULL;

	if (watched->done_bytes >= watched->used_bytes)
		return;
	if (watched->stream != CW_STREAM_DEFINITIONS) {
		struct cw_task_image *image =
			cw_map_get_pointer(&recorder->tasks.images, watched->image);

		thread = image ? cw_thread_get(recorder, image, watched->thread) : NULL;
	}
	while (watched->done_bytes < watched->used_bytes) {
		size_t size = thread || watched->stream == CW_STREAM_DEFINITIONS
		                      ? take_next(recorder, watched, thread)
		                      : 0;

		if (!size)
			note_damage(recorder);
		watched->done_bytes =
			size ? watched->done_bytes + (uint32_t)size : watched->used_bytes;
		if (recorder->encoder.nr_bytes + recorder->catalog.new_stacks.count >=
		    cw_writer_batch_bytes(&recorder->writer))
			cw_recorder_flush(recorder);
	}
}

static void watch_opened_blocks(struct cw_recorder *recorder)
{
	struct cw_arena *arena = &recorder->session.arena;
	uint32_t page = atomic_exchange(&arena->control->opened, 0);
	size_t first = recorder->blocks.count;
	struct cw_map seen = { 0 };

	while (page) {
		struct cw_block *block = cw_arena_block(arena, page, 0);
		uint32_t size_class = block ? block->size_class : 0;

		if (!block || !cw_arena_block(arena, page, size_class) || cw_map_get(&seen, page)) {
			note_damage(recorder);
			break;
		}
		cw_map_put(&seen, page, 1);
		recorder->audit.nr_blocks_seen++;
		cw_vec_push(&recorder->blocks,
		            (struct cw_watched_block){ block, page, size_class, block->image,
		                                       block->thread, block->stream });
		page = block->next;
	}
	cw_map_free(&seen);
	/* The list had the newest first. */
	for (size_t last = recorder->blocks.count; first + 1 < last; first++) {
		struct cw_watched_block swapped = recorder->blocks.items[--last];

		recorder->blocks.items[last] = recorder->blocks.items[first];
		recorder->blocks.items[first] = swapped;
	}
}

static void note_lengths(struct cw_recorder *recorder, bool of_definitions)
{
	cw_vec_each(watched, &recorder->blocks) {
		if ((watched->stream == CW_STREAM_DEFINITIONS) != of_definitions)
			continue;
		/* In this order: a block seen as sealed has its last length. */
		uint32_t sealed =
			atomic_load_explicit(&watched->block->sealed, memory_order_acquire);
		uint32_t used =
			atomic_load_explicit(&watched->block->used_bytes, memory_order_acquire);

		watched->is_sealed = sealed == 1;
		if (sealed > 1 || used % 8 || used < watched->done_bytes ||
		    used > cw_block_capacity(watched->size_class))
			note_damage(recorder);
		else
			watched->used_bytes = used;
	}
}

static void release(struct cw_recorder *recorder, struct cw_watched_block *watched)
{
	struct cw_control *control = recorder->session.arena.control;

	cw_arena_release(&recorder->session.arena, watched->page, watched->size_class);
	watched->block = NULL;
	if (watched->is_sealed) {
		control->backlog_bytes -= cw_block_bytes(watched->size_class);
		recorder->audit.drained_bytes += cw_block_bytes(watched->size_class);
	}
	control->drains++;
	if (control->nr_waiters &&
	    control->backlog_bytes <=
	            (int64_t)recorder->session.grant.settings.backlog_budget_bytes / 2)
		cw_futex_wake_all(&control->drains);
}

static bool owner_is_dead(const struct cw_recorder *recorder,
                          const struct cw_watched_block *watched)
{
	const struct cw_task_image *image =
		cw_map_get_pointer(&recorder->tasks.images, watched->image);

	/* At the end, those who outlive the recording count as dead too, but keep their blocks. */
	return image && image->retire_pass && image->retire_pass <= recorder->pass &&
	       !recorder->is_finishing;
}

static void take_blocks(struct cw_recorder *recorder, bool of_definitions)
{
	cw_vec_each(watched, &recorder->blocks) {
		if (!watched->block || (watched->stream == CW_STREAM_DEFINITIONS) != of_definitions)
			continue;
		take_block(recorder, watched);
		if (watched->is_sealed ||
		    (recorder->tasks.retiring_images.count && owner_is_dead(recorder, watched)))
			release(recorder, watched);
	}
}

void cw_drain(struct cw_recorder *recorder)
{
	struct cw_control *control = recorder->session.arena.control;
	size_t kept = 0;

	recorder->pass++;
	cw_audit_begin(&recorder->audit, control);
	/* Lengths of events first: whatever those refer to was defined before, and is seen next. */
	watch_opened_blocks(recorder);
	note_lengths(recorder, false);
	watch_opened_blocks(recorder);
	note_lengths(recorder, true);
	cw_timebase_extend(&recorder->session.timebase);
	take_blocks(recorder, true);
	take_blocks(recorder, false);
	cw_vec_each(watched, &recorder->blocks)
		if (watched->block)
			recorder->blocks.items[kept++] = *watched;
	recorder->blocks.count = kept;
	if (!cw_audit_end(&recorder->audit, control, recorder->session.gate))
		note_damage(recorder);
	control->drains++;
	if (control->nr_waiters)
		cw_futex_wake_all(&control->drains);
	cw_tasks_retire(recorder);
}
