#include "runtime/events.h"

#include <signal.h>

void cw_lane_open(struct cw_lane *lane, enum cw_stream_kind kind, uint32_t thread)
{
	lane->stream = (struct cw_stream){ .kind = kind, .thread = thread };
	lane->open_spans = lane->first_open_spans;
	lane->capacity = CW_INLINE_SPAN_DEPTH;
}

/* Keeps the recorder's idea of the open spans right after ends were dropped. */
static bool confess(struct cw_lane *lane, enum cw_urgency urgency)
{
	struct cw_record_abandon record = { .nr_spans = lane->nr_abandoned };

	if (record.nr_spans &&
	    !cw_stream_put(&lane->stream, CW_DRAFT(CW_RECORD_ABANDON, record), urgency))
		return false;
	lane->nr_abandoned = 0;
	return true;
}

void cw_lane_settle(struct cw_lane *lane)
{
	confess(lane, CW_ESSENTIAL);
}

void cw_lane_close(struct cw_lane *lane)
{
	cw_lane_settle(lane);
	cw_stream_close(&lane->stream);
	if (lane->open_spans != lane->first_open_spans)
		cw_syscall(SYS_munmap, lane->open_spans, CW_MAX_SPAN_DEPTH);
}

/* A handler runs below the call that it interrupts. From above, that call was jumped out of. */
static bool is_in_use(const struct cw_lane *lane, uintptr_t caller_sp)
{
	stack_t signal_stack = { 0 };

	if (!lane->busy || caller_sp < lane->busy)
		return lane->busy;
	cw_syscall(SYS_sigaltstack, NULL, &signal_stack);
	return signal_stack.ss_flags & SS_ONSTACK;
}

struct cw_lane *cw_lane_claim(void)
{
	struct cw_thread *thread = cw_self && cw_self->tid ? cw_self : cw_thread_current();
	/* Allows for our own frames between the program's call and this one. */
	uintptr_t caller_sp = cw_cpu_stack_pointer() + 512;

	for (size_t i = 0; thread && i < CW_COUNT(thread->lanes); i++) {
		if (!is_in_use(&thread->lanes[i], caller_sp)) {
			cw_lane_mark_busy(&thread->lanes[i]);
			return &thread->lanes[i];
		}
	}
	if (cw_gate_is_open())
		cw_count_dropped(1);
	return NULL;
}

const struct cw_name *cw_lane_name(struct cw_lane *lane, enum cw_category category,
                                   const char *text)
{
	const struct cw_name *name = cw_lane_cached_name(lane, category, text);

	if (name)
		return name;
	name = cw_name_intern(category, text ? text : "(null)");
	if (name && text)
		*cw_lane_cache_slot(lane, text) = (struct cw_cached_name){ text, name };
	return name;
}

bool cw_lane_put(struct cw_lane *lane, const struct cw_draft *draft, enum cw_urgency urgency)
{
	if (confess(lane, urgency) && cw_stream_put(&lane->stream, draft, urgency))
		return true;
	cw_count_dropped(1);
	return false;
}

bool cw_lane_put_word(struct cw_lane *lane, uint32_t type, uint32_t name)
{
	/* A span's end is timed before any wait for room, and its start after. */
	uint64_t ended = type == CW_WORD_LEAVE ? cw_ticks() : 0;
	struct cw_stream *stream = &lane->stream;
	struct {
		struct cw_record head;
	} clock = { 0 };

	if (cw_lane_try_word(lane, type, name))
		return true;
	if (!confess(lane, CW_ORDINARY) ||
	    !cw_stream_reserve(stream, sizeof(clock) + sizeof(uint64_t), CW_ORDINARY)) {
		cw_count_dropped(1);
		return false;
	}
	lane->last_ticks = clock.head.ticks = ended ? ended : cw_ticks();
	cw_stream_put(stream, CW_DRAFT(CW_RECORD_CLOCK, clock), CW_ORDINARY);
	*(uint64_t *)stream->cursor = cw_word(type, name, 0);
	cw_stream_publish(stream, sizeof(uint64_t));
	return true;
}

static bool has_room_for_span(struct cw_lane *lane)
{
	if (lane->depth == CW_INLINE_SPAN_DEPTH && lane->capacity == CW_INLINE_SPAN_DEPTH) {
		uint8_t *deep = cw_runtime_pages(CW_MAX_SPAN_DEPTH);

		if (deep) {
			lane->open_spans = memcpy(deep, lane->open_spans, lane->depth);
			lane->capacity = CW_MAX_SPAN_DEPTH;
		}
	}
	return lane->depth < lane->capacity;
}

uint8_t cw_lane_admit(struct cw_lane *lane, enum cw_category category, const char *text,
                      uint32_t *name_id)
{
	uint8_t flags = 0;

	if (!cw_gate_is_open() && !cw_settings()->capture_first)
		return flags;

	const struct cw_name *name = cw_lane_name(lane, category, text);

	if (name && name->is_capture) {
		if (!cw_gate_capture_begin())
			return flags;
		flags |= CW_SPAN_CAPTURED;
	}
	if (!cw_gate_is_open())
		return flags;
	if (!name) {
		cw_count_dropped(1);
		return flags;
	}
	*name_id = name->id;
	return flags | CW_SPAN_RECORDED;
}

void cw_span_enter_annotated(enum cw_category category, const char *text, const void *annotations,
                             size_t size)
{
	struct cw_lane *lane = cw_lane_claim();
	struct {
		struct cw_record head;
	} record = { 0 };

	if (!lane)
		return;
	if (has_room_for_span(lane)) {
		uint32_t name = 0;
		uint8_t flags = cw_lane_admit(lane, category, text, &name);

		if (flags & CW_SPAN_RECORDED && !cw_lane_put_word(lane, CW_WORD_ENTER, name))
			flags ^= CW_SPAN_RECORDED;
		lane->open_spans[lane->depth] = flags;
		/* Part of an event that is already written, so never dropped apart from it. */
		if (size && flags & CW_SPAN_RECORDED)
			cw_lane_put(lane,
			            CW_DRAFT_WITH(CW_RECORD_ANNOTATE, record, annotations, size),
			            CW_ESSENTIAL);
	} else if (cw_gate_is_open()) {
		cw_count_dropped(1);
	}
	lane->depth++;
	cw_lane_release(lane);
}

void cw_span_enter_by_id_slowly(uint32_t name)
{
	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return;

	bool has_room = has_room_for_span(lane), is_wanted = cw_gate_is_open();

	if (is_wanted && !(has_room && name))
		cw_count_dropped(1);
	if (has_room)
		lane->open_spans[lane->depth] =
			is_wanted && name && cw_lane_put_word(lane, CW_WORD_ENTER, name)
				? CW_SPAN_RECORDED
				: 0;
	lane->depth++;
	cw_lane_release(lane);
}

void cw_span_leave_slowly(void)
{
	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return;
	if (!lane->depth) {
		/* A forked child may close what its parent opened: those spans are the parent's. */
		if (!cw_runtime.is_forked)
			cw_runtime.control->nr_unmatched_pops++;
	} else if (--lane->depth < lane->capacity) {
		uint8_t flags = lane->open_spans[lane->depth];

		if (flags & CW_SPAN_RECORDED && !cw_lane_put_word(lane, CW_WORD_LEAVE, 0))
			lane->nr_abandoned++;
		if (flags & CW_SPAN_CAPTURED)
			cw_gate_capture_end();
	}
	cw_lane_release(lane);
}

void cw_moment(const char *text, enum cw_point_kind kind, const double *value)
{
	struct cw_lane *lane = cw_gate_is_open() && !cw_runtime.no_regions ? cw_lane_claim() : NULL;

	if (!lane)
		return;

	const struct cw_name *name = cw_lane_name(lane, CW_CATEGORY_REGION, text);

	if (!name) {
		cw_count_dropped(1);
	} else if (value) {
		struct cw_record_counter record = { .value = *value, .name = name->id };

		cw_lane_put(lane, CW_DRAFT(CW_RECORD_COUNTER, record), CW_ORDINARY);
	} else {
		cw_lane_put_word(lane, CW_WORD_POINT + kind, name->id);
	}
	cw_lane_release(lane);
}
