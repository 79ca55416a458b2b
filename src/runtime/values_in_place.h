/*
 * The common cases of values.h, with one claim of the lane: a runtime's event has a budget of two
 * regions, and half of that goes on reading the clock. There may be at most CW_MAX_VALUES.
 */
#pragma once

#include "runtime/events.h"
#include "runtime/values.h"

#define CW_VALUES_PREFETCH_BYTES 512

void cw_values_leave_slowly(const struct cw_values *values);

/* The thread's lane, claimed, if its span is being recorded and that much fits; or NULL. */
CW_INLINE struct cw_lane *cw_values_claim_room(size_t size)
{
	struct cw_lane *lane = cw_lane_claim_quickly();

	if (cw_likely(lane && (size_t)(lane->stream.limit - lane->stream.cursor) >= size &&
	              lane->depth - 1 < lane->capacity &&
	              lane->open_spans[lane->depth - 1] == CW_SPAN_RECORDED))
		return lane;
	if (lane)
		cw_lane_release(lane);
	return NULL;
}

/* Completes a record of `size` bytes at the cursor, which gets the time of the last event. */
CW_INLINE void cw_values_publish(struct cw_lane *lane, enum cw_record_kind kind, size_t size,
                                 const struct cw_values *values)
{
	volatile int64_t *items = (void *)(lane->stream.cursor + size);

	/* The recorder had these lines last. */
	__builtin_prefetch(lane->stream.cursor + CW_VALUES_PREFETCH_BYTES, 1);
	size += values->count * sizeof(*items);
	*(struct cw_record *)lane->stream.cursor =
		(struct cw_record){ kind << CW_WORD_TYPE_BITS, (uint32_t)size, lane->last_ticks };
#pragma GCC unroll 8
	for (size_t i = 0; i < values->count; i++)
		items[i] = values->items[i];
	cw_stream_publish(&lane->stream, size);
}

/* Closes the innermost span. */
CW_INLINE void cw_values_leave_in_place(const struct cw_values *values)
{
	struct cw_lane *lane = values->keys ? cw_values_claim_room(sizeof(struct cw_record_id) +
	                                                           values->count * sizeof(int64_t))
	                                    : NULL;

	if (cw_unlikely(!lane)) {
		cw_values_leave_slowly(values);
		return;
	}
	((struct cw_record_id *)lane->stream.cursor)->id = values->keys;
	cw_values_publish(lane, CW_RECORD_VALUES, sizeof(struct cw_record_id), values);

	bool is_closed = cw_lane_try_word(lane, CW_WORD_LEAVE, 0);

	lane->depth -= is_closed;
	cw_lane_release(lane);
	if (cw_unlikely(!is_closed))
		cw_span_leave_slowly();
}

/* Within the innermost span. */
CW_INLINE void cw_values_note_in_place(uint32_t name, const struct cw_values *values)
{
	struct cw_lane *lane = cw_values_claim_room(sizeof(struct cw_record_note) +
	                                            values->count * sizeof(int64_t));

	if (cw_unlikely(!lane)) {
		cw_values_note(name, values, false);
		return;
	}
	*(struct cw_record_note *)lane->stream.cursor =
		(struct cw_record_note){ .name = name, .keys = values->keys };
	cw_values_publish(lane, CW_RECORD_NOTE, sizeof(struct cw_record_note), values);
	cw_lane_release(lane);
}
