#include "recorder/flight_stacks.h"

struct renumbering {
	struct cw_catalog *catalog;
	cw_u64_vec keys; /* by old id: its parent and its location */
	cw_u32_vec locations;
};

static uint32_t renumber(struct renumbering *state, uint64_t old)
{
	uint32_t stack = 0;

	for (; old && old < state->keys.count; old = state->keys.items[old] >> 32)
		cw_vec_push(&state->locations, (uint32_t)state->keys.items[old]);
	while (state->locations.count)
		stack = cw_catalog_stack_at(state->catalog, stack,
		                            state->locations.items[--state->locations.count]);
	return stack;
}

static void copy_annotation(struct renumbering *state, struct cw_cursor *in, cw_buf *out)
{
	const uint8_t *start = in->at;
	cw_buf fields = { 0 };

	cw_read_blob(in);

	uint64_t type = cw_read_varint(in);
	const uint8_t *value_start = in->at;
	struct cw_cursor value = cw_read_blob(in);

	if (type != CW_VALUE_CALL || in->failed) {
		cw_buf_append(out, start, (size_t)(in->at - start));
		return;
	}
	cw_buf_varint(&fields, cw_read_varint(&value));
	cw_buf_varint(&fields, renumber(state, cw_read_varint(&value)));
	cw_buf_append(&fields, value.at, cw_cursor_left(&value));
	cw_buf_append(out, start, (size_t)(value_start - start));
	cw_buf_blob(out, fields.items, fields.count);
	cw_vec_free(&fields);
}

/* A call of a GPU's API that is in progress has its stack among its annotations. */
static void renumber_open_calls(struct renumbering *state, struct cw_span_encoder *lane)
{
	struct cw_cursor all = cw_buf_cursor(&lane->open_annotations);
	cw_buf copy = { 0 };

	cw_vec_each(span, &lane->open) {
		struct cw_cursor in = cw_read_slice(&all, span->annotation_bytes);
		size_t start = copy.count;

		while (cw_cursor_left(&in))
			copy_annotation(state, &in, &copy);
		span->annotation_bytes = (uint32_t)(copy.count - start);
	}
	cw_vec_free(&lane->open_annotations);
	lane->open_annotations = copy;
}

void cw_flight_restart_stacks(struct cw_recorder *recorder)
{
	struct renumbering state = { &recorder->catalog };
	const struct cw_map_slot *slot;

	state.keys.count = state.catalog->stacks.count + 1;
	state.keys.items = cw_alloc(state.keys.count, sizeof(*state.keys.items));
	for (size_t position = 0; (slot = cw_map_next(&state.catalog->stacks, &position));)
		state.keys.items[slot->value] = slot->key;
	cw_map_free(&state.catalog->stacks);
	for (size_t position = 0; (slot = cw_map_next(&recorder->tasks.threads, &position));) {
		struct cw_task_thread *thread = (void *)(uintptr_t)slot->value;

		thread->last_stack.count = 0;
		thread->last_kernel_stack = renumber(&state, thread->last_kernel_stack);
		thread->blocked.stack = renumber(&state, thread->blocked.stack);
		thread->sleep.stack = renumber(&state, thread->sleep.stack);
		cw_vec_each(stack, &thread->call_stacks)
			*stack = renumber(&state, *stack);
		for (size_t i = 0; i < CW_COUNT(thread->lanes); i++)
			renumber_open_calls(&state, &thread->lanes[i]);
	}
	cw_vec_free(&state.keys);
	cw_vec_free(&state.locations);
}
