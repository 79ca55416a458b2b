/* Making one stack out of the native frames and the Python ones. */
#include "unwind/python_stack.h"

struct loom {
	const struct cw_python_interpreter *interpreter;
	struct cw_python_stack *stack;
	size_t next, count; /* of the Python frames, and of those woven */
};

static bool is_in(struct cw_address_range range, uint64_t pc)
{
	return pc - range.start < range.end - range.start;
}

static bool is_plumbing(const struct cw_python_interpreter *interpreter, uint64_t pc)
{
	return is_in(interpreter->plumbing, pc) || is_in(interpreter->tracer, pc);
}

static void add(struct loom *loom, uint64_t frame)
{
	uint64_t *woven = loom->stack->woven;

	if (frame != CW_MARKER_ELIDED || !loom->count || woven[loom->count - 1] != frame)
		woven[loom->count++] = frame;
}

/* Adds the Python frames that the native frame at `pc`, from `sp` to `end`, is running. */
static void add_python_frames(struct loom *loom, uint64_t pc, uint64_t sp, uint64_t end)
{
	const struct cw_python_interpreter *interpreter = loom->interpreter;
	const struct cw_python_stack *stack = loom->stack;
	bool is_gap = pc < CW_NR_MARKERS, is_loop = is_in(interpreter->loop, pc);

	for (; loom->next < stack->count; loom->next++) {
		uint64_t anchor = stack->anchors[loom->next];

		if (anchor ? anchor >= end || (anchor < sp && !is_gap && !is_loop)
		           : !is_loop && !is_gap)
			return;
		add(loom, stack->frames[loom->next]);
		/* 3.9 has no anchors, but runs the loop once for each frame. */
		is_loop &= interpreter->minor > 9;
	}
}

/* Copies the woven frames back, without their middle if they are too many. */
static size_t finish(const struct loom *loom, uint64_t *frames)
{
	const uint64_t *woven = loom->stack->woven;

	if (loom->count < CW_MAX_STACK_FRAMES) {
		memcpy(frames, woven, loom->count * sizeof(*frames));
		return loom->count;
	}
	memcpy(frames, woven, CW_STACK_LEAF_FRAMES * sizeof(*frames));
	frames[CW_STACK_LEAF_FRAMES] = CW_MARKER_ELIDED;
	memcpy(frames + CW_STACK_LEAF_FRAMES + 1, woven + loom->count - CW_STACK_ROOT_FRAMES,
	       CW_STACK_ROOT_FRAMES * sizeof(*frames));
	return CW_STACK_LEAF_FRAMES + 1 + CW_STACK_ROOT_FRAMES;
}

size_t cw_python_weave(const struct cw_python_interpreter *interpreter,
                       struct cw_python_stack *stack, const uint64_t *stack_pointers,
                       uint64_t *frames, size_t count)
{
	struct loom loom = { interpreter, stack };

	if (!stack->count)
		return count;
	for (size_t i = 0; i < count; i++) {
		uint64_t pc = frames[i];
		bool is_last = i + 1 == count, has_more = loom.next < stack->count;

		/* Where the native stack stops short, the Python one still leads to the root. */
		if (pc < CW_NR_MARKERS)
			add(&loom, has_more ? CW_MARKER_ELIDED : pc);
		add_python_frames(&loom, pc, stack_pointers[i],
		                  is_last ? UINT64_MAX : stack_pointers[i + 1]);
		if (loom.next && stack->frames[loom.next - 1] == CW_MARKER_TRUNCATED)
			break;
		if (pc >= CW_NR_MARKERS && !is_plumbing(interpreter, pc))
			add(&loom, pc);
	}
	add_python_frames(&loom, CW_MARKER_NONE, 0, UINT64_MAX);
	return finish(&loom, frames);
}

size_t cw_python_put_beneath(struct cw_python_stack *stack, uint64_t *frames, size_t count)
{
	struct loom loom = { .stack = stack };

	if (!stack->count)
		return count;
	for (size_t i = 0; i < count; i++)
		add(&loom, frames[i] == CW_MARKER_TRUNCATED ? CW_MARKER_ELIDED : frames[i]);
	for (size_t i = 0; i < stack->count; i++)
		add(&loom, stack->frames[i]);
	return finish(&loom, frames);
}
