/* Following the chain of Python frames. */
#include "unwind/python_stack.h"

/* Walking to a deep stack's root may cost this many frames a sample, on average. */
#define DEEP_FRAMES_PER_WALK 2048u
/* A chain that is longer is taken for a loop. */
#define MAX_FRAMES (1u << 22)
#define WARY_FRAMES 2u
#define LEAST_CHUNK_BYTES (16u << 10)
#define BATCH_FRAMES 32u

/* Which frame is next. `c_frame` is 0 in versions without them, and where it is not known. */
struct position {
	uint64_t frame, c_frame;
	uint64_t chunk; /* the thread's newest, which is sure to be mapped */
};

enum step { STEP_FRAME, STEP_SHIM, STEP_FAILED };

static uint64_t read_word(struct cw_python_reader *reader, uint64_t address)
{
	const void *word = reader->view(reader, address, sizeof(uint64_t));

	return word ? cw_python_word(word, 0) : 0;
}

/* Never faults. */
CW_INLINE void prefetch(uint64_t object, size_t first, size_t last)
{
	for (size_t offset = first; offset < last; offset += 64)
		__builtin_prefetch((const void *)(object + offset));
	__builtin_prefetch((const void *)(object + last));
}

static bool read_code(struct cw_python_reader *reader, struct cw_python_site *site)
{
	const struct cw_python_layout *layout = reader->layout;
	const void *code = reader->view(reader, site->code, layout->code.lines + sizeof(uint64_t));

	/* In a freed object, the allocator's link has replaced the count of references. */
	if (!code ||
	    cw_python_word(code, CW_PYTHON_OBJECT_TYPE) != reader->interpreter->code_type ||
	    (cw_python_word(code, 0) - 1) >> 33)
		return false;
	site->name = cw_python_word(code, layout->code.name);
	site->file = cw_python_word(code, layout->code.file);
	site->lines = cw_python_word(code, layout->code.lines);
	site->first_line = cw_python_int(code, layout->code.first_line);
	prefetch(site->name, CW_PYTHON_OBJECT_SIZE, layout->text.ascii + 16);
	prefetch(site->file, CW_PYTHON_OBJECT_SIZE, layout->text.ascii + 64);
	return true;
}

/* Moves on to the caller. Any `site` is then ready for read_code(). */
static enum step step(struct cw_python_reader *reader, struct position *at,
                      struct cw_python_site *site)
{
	const struct cw_python_layout *layout = reader->layout;
	size_t size = CW_MAX(layout->frame.instruction + 8, layout->frame.owner + 1);

	/* Before 3.11 a frame is whole before it is linked in. */
	reader->is_wary &= layout->thread.chunk && at->frame - at->chunk > LEAST_CHUNK_BYTES - size;

	const uint8_t *frame = reader->view(reader, at->frame, size);

	reader->is_wary = false;
	if (!frame)
		return STEP_FAILED;
	at->frame = cw_python_word(frame, layout->frame.previous);
	if (layout->minor >= 12 && frame[layout->frame.owner] == CW_PYTHON_OWNED_BY_C_STACK)
		return STEP_SHIM;
	if (!site)
		return STEP_FRAME;

	bool is_entry =
		layout->minor == 10 || (layout->minor == 11 && frame[layout->frame.is_entry]);

	site->code = cw_python_word(frame, layout->frame.code);
	site->offset = cw_python_last_instruction(layout, frame);
	prefetch(site->code, 0, layout->code.lines);
	if (is_entry && at->c_frame)
		at->c_frame = read_word(reader, at->c_frame + layout->c_frame.previous);
	return STEP_FRAME;
}

static struct position innermost(struct cw_python_reader *reader, uint64_t thread)
{
	const struct cw_python_layout *layout = reader->layout;
	struct position at = { 0 }, trial;
	enum step found;
	struct cw_python_site site;

	if (layout->thread.chunk)
		at.chunk = read_word(reader, thread + layout->thread.chunk);
	if (layout->thread.c_frame)
		at.c_frame = read_word(reader, thread + layout->thread.c_frame);
	if (layout->thread.frame) {
		at.frame = read_word(reader, thread + layout->thread.frame);
		return at;
	}
	at.frame = read_word(reader, at.c_frame + layout->c_frame.frame);
	trial = at;
	reader->is_wary = true;
	/* A C frame is linked in before it is filled in. */
	if ((found = step(reader, &trial, &site)) == STEP_FAILED ||
	    (found == STEP_FRAME && !read_code(reader, &site))) {
		at.c_frame = read_word(reader, at.c_frame + layout->c_frame.previous);
		at.frame = read_word(reader, at.c_frame + layout->c_frame.frame);
	}
	return at;
}

static void push(struct cw_python_stack *stack, uint64_t frame, uint64_t anchor)
{
	stack->anchors[stack->count] = anchor;
	stack->frames[stack->count++] = frame;
}

/*
 * Adds up to `most` frames to those from `floor` on; false if one made no sense. Most of the cost
 * is waiting for memory, so each stage is done for the whole batch, and asks early for what the
 * next will read.
 */
static bool add_batch(struct cw_python_reader *reader, struct position *at, size_t most,
                      size_t floor, struct cw_python_stack *stack)
{
	struct cw_python_site sites[BATCH_FRAMES];
	size_t first = stack->count, count = 0, nr_live = 0;
	enum step found = STEP_FRAME;

	for (size_t steps = 0; at->frame && count < most && found != STEP_FAILED; steps++) {
		struct position here = *at;

		found = steps > 2 * most ? STEP_FAILED : step(reader, at, &sites[count]);
		/* A shim is in the native frame of the loop that made the calls so far. */
		for (size_t i = first + count;
		     found == STEP_SHIM && i > floor && !stack->anchors[i - 1]; i--)
			stack->anchors[i - 1] = here.frame;
		if (found == STEP_FRAME)
			stack->anchors[first + count++] =
				reader->layout->minor < 12 ? here.c_frame : 0;
	}
	while (nr_live < count && read_code(reader, &sites[nr_live]))
		nr_live++;
	for (size_t i = 0; i < nr_live; i++)
		/* 3.13 has a helper under each __init__, with that for its name and its file. */
		if (reader->layout->minor < 13 || sites[i].name != sites[i].file)
			push(stack, reader->frame_of(reader, &sites[i]), stack->anchors[first + i]);
	return found != STEP_FAILED && nr_live == count;
}

static bool add_frames(struct cw_python_reader *reader, struct position *at, size_t most,
                       struct cw_python_stack *stack)
{
	size_t floor = stack->count, end = floor + most;

	for (size_t rounds = 0; at->frame && stack->count < end && rounds < most; rounds++) {
		reader->is_wary = stack->count < WARY_FRAMES;
		if (!add_batch(reader, at,
		               CW_MIN(end - stack->count, reader->is_wary ? 1 : BATCH_FRAMES),
		               floor, stack))
			return false;
	}
	return true;
}

static uint64_t code_of(struct cw_python_reader *reader, uint64_t frame)
{
	return read_word(reader, frame + reader->layout->frame.code);
}

/* The frame from which CW_PYTHON_ROOT_FRAMES are left; 0 if it is not found. */
static uint64_t find_root(struct cw_python_reader *reader, struct position at,
                          struct cw_python_root *root)
{
	uint64_t ring[CW_PYTHON_ROOT_FRAMES];
	size_t count = 0, steps = 0;

	if (root->walks_to_skip) {
		root->walks_to_skip--;
		reader->is_wary = true;

		bool holds = root->frame && code_of(reader, root->frame) == root->code;

		reader->is_wary = false;
		return holds ? root->frame : 0;
	}
	for (; at.frame && steps < MAX_FRAMES; steps++) {
		uint64_t frame = at.frame;
		enum step found = step(reader, &at, NULL);

		if (found == STEP_FAILED)
			break;
		if (found == STEP_FRAME)
			ring[count++ % CW_COUNT(ring)] = frame;
	}
	root->walks_to_skip = steps / DEEP_FRAMES_PER_WALK;
	root->frame =
		at.frame || !count ? 0 : ring[cw_excess(count, CW_COUNT(ring)) % CW_COUNT(ring)];
	root->code = code_of(reader, root->frame);
	return root->frame;
}

static bool skip_shims(struct cw_python_reader *reader, struct position *at)
{
	struct position next = *at;

	if (at->frame && step(reader, &next, NULL) == STEP_SHIM)
		*at = next;
	return at->frame;
}

void cw_python_walk(struct cw_python_reader *reader, uint64_t thread, struct cw_python_root *root,
                    struct cw_python_stack *stack)
{
	struct position at = innermost(reader, thread);

	stack->count = 0;

	bool is_whole = add_frames(reader, &at, CW_PYTHON_LEAF_FRAMES, stack);

	if (is_whole && skip_shims(reader, &at)) {
		uint64_t first = find_root(reader, at, root);

		if (first && first != at.frame) {
			push(stack, CW_MARKER_ELIDED, 0);
			at = (struct position){ .frame = first };
		}
		is_whole = first && add_frames(reader, &at, CW_PYTHON_ROOT_FRAMES, stack) &&
		           !skip_shims(reader, &at);
	}
	if (!is_whole && stack->count)
		push(stack, CW_MARKER_TRUNCATED, 0);
}

bool cw_python_innermost(struct cw_python_reader *reader, uint64_t thread,
                         struct cw_python_site *site)
{
	struct position at = innermost(reader, thread);

	reader->is_wary = true;
	return step(reader, &at, site) == STEP_FRAME && read_code(reader, site);
}
