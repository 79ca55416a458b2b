/* Writing spans and other events from a thread's ordinary code: what sources call. */
#pragma once

#include "runtime/gate.h"
#include "runtime/stream.h"
#include "runtime/thread.h"

/* Flags for each open span. */
enum cw_open_span {
	CW_SPAN_RECORDED = 1,
	CW_SPAN_CAPTURED = 2, /* a chosen instance of the --capture region */
};

void cw_lane_open(struct cw_lane *lane, enum cw_stream_kind kind, uint32_t thread);
/* Writes what is held back. */
void cw_lane_settle(struct cw_lane *lane);
void cw_lane_close(struct cw_lane *lane);
/* The calling thread's lane, for its sole use until released. NULL if nothing can be recorded. */
struct cw_lane *cw_lane_claim(void);

CW_INLINE void cw_lane_mark_busy(struct cw_lane *lane)
{
	lane->busy = cw_cpu_stack_pointer();
	atomic_signal_fence(memory_order_seq_cst);
}

CW_INLINE void cw_lane_release(struct cw_lane *lane)
{
	atomic_signal_fence(memory_order_seq_cst);
	lane->busy = 0;
}

CW_INLINE struct cw_cached_name *cw_lane_cache_slot(struct cw_lane *lane, const char *text)
{
	return &lane->names[(uintptr_t)text * 0x9e3779b97f4a7c15u >> 32 &
	                    (CW_NAME_CACHE_SLOTS - 1)];
}

/* The same pointer may hold another name by now, so the text is compared too. */
CW_INLINE const struct cw_name *cw_lane_cached_name(struct cw_lane *lane, enum cw_category category,
                                                    const char *text)
{
	const struct cw_cached_name *slot = cw_lane_cache_slot(lane, text);
	const struct cw_name *name = slot->name;

	if (name && slot->pointer == text && name->category == category && cw_name_is(name, text))
		return name;
	return NULL;
}

CW_INLINE bool cw_lane_innermost_is_recorded(const struct cw_lane *lane)
{
	return lane->depth - 1 < lane->capacity &&
	       lane->open_spans[lane->depth - 1] & CW_SPAN_RECORDED;
}

/* NULL if there is no room for a new name. */
const struct cw_name *cw_lane_name(struct cw_lane *lane, enum cw_category category,
                                   const char *text);
/* For a span that begins now: its enum cw_open_span and, if it is to be recorded, its name. */
uint8_t cw_lane_admit(struct cw_lane *lane, enum cw_category category, const char *text,
                      uint32_t *name_id);
/* Both count what they drop. */
bool cw_lane_put(struct cw_lane *lane, const struct cw_draft *draft, enum cw_urgency urgency);
bool cw_lane_put_word(struct cw_lane *lane, uint32_t type, uint32_t name);

/* False if the block is full, or the last word too long ago. */
CW_INLINE bool cw_lane_try_word(struct cw_lane *lane, uint32_t type, uint32_t name)
{
	struct cw_stream *stream = &lane->stream;

	if (cw_unlikely(stream->cursor == stream->limit))
		return false;

	uint64_t now = cw_ticks(), delta = now - lane->last_ticks;

	if (cw_unlikely(delta >> 32))
		return false;
	lane->last_ticks = now;
	*(uint64_t *)stream->cursor = cw_word(type, name, delta);
	cw_stream_publish(stream, sizeof(uint64_t));
	return true;
}

/* A point of that kind, or, with `value`, a counter's value. */
void cw_moment(const char *text, enum cw_point_kind kind, const double *value);

/* Opens a span on the calling thread. The annotations are encoded, and may be empty. */
void cw_span_enter_annotated(enum cw_category category, const char *text, const void *annotations,
                             size_t size);
void cw_span_leave_slowly(void);
void cw_span_enter_by_id_slowly(uint32_t name);

/* The thread's first lane, claimed, if nothing unusual stands in a span's way; or NULL. */
CW_INLINE struct cw_lane *cw_lane_claim_quickly(void)
{
	struct cw_thread *thread = cw_self;

	if (cw_unlikely(!thread || thread->lanes[0].busy || !cw_gate_is_wide_open()))
		return NULL;
	cw_lane_mark_busy(thread->lanes);
	return thread->lanes;
}

/* Releases the lane. False if the span needs the slow way. */
CW_INLINE bool cw_lane_try_enter(struct cw_lane *lane, uint32_t name)
{
	bool is_done =
		name && lane->depth < lane->capacity && cw_lane_try_word(lane, CW_WORD_ENTER, name);

	if (cw_likely(is_done))
		lane->open_spans[lane->depth++] = CW_SPAN_RECORDED;
	cw_lane_release(lane);
	return is_done;
}

CW_INLINE void cw_span_enter(enum cw_category category, const char *text)
{
	struct cw_lane *lane = cw_lane_claim_quickly();
	const struct cw_name *name = lane ? cw_lane_cached_name(lane, category, text) : NULL;

	if (cw_unlikely(!lane || !cw_lane_try_enter(lane, name ? name->id : 0)))
		cw_span_enter_annotated(category, text, NULL, 0);
}

CW_INLINE void cw_span_enter_by_id(uint32_t name)
{
	struct cw_lane *lane = cw_lane_claim_quickly();

	if (cw_unlikely(!lane || !cw_lane_try_enter(lane, name)))
		cw_span_enter_by_id_slowly(name);
}

/* Closes the calling thread's innermost span. */
CW_INLINE void cw_span_leave(void)
{
	struct cw_thread *thread = cw_self;

	if (cw_likely(thread && !thread->lanes[0].busy)) {
		struct cw_lane *lane = &thread->lanes[0];
		uint32_t below = lane->depth - 1;

		cw_lane_mark_busy(lane);
		if (cw_likely(below < lane->capacity &&
		              lane->open_spans[below] == CW_SPAN_RECORDED &&
		              cw_lane_try_word(lane, CW_WORD_LEAVE, 0))) {
			lane->depth = below;
			cw_lane_release(lane);
			return;
		}
		cw_lane_release(lane);
	}
	cw_span_leave_slowly();
}
