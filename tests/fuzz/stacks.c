/* What a signal handler reads of the program: unwind tables, code, and CPython's structures. */
#include "fuzz.h"

#include "base/hash.h"
#include "unwind/guess.h"
#include "unwind/python_stack.h"
#include "unwind/rule.h"

#define MAX_FUNCTIONS 12u
/* Walks have limits of their own, but those take a while to reach. */
#define MAX_READS 5000u

struct memory {
	struct cw_memory memory;
	struct cw_cursor bytes;
};

/* Every address leads somewhere into the input. */
static bool read_word(struct cw_memory *memory, uint64_t address, uint64_t *word)
{
	const struct cw_cursor *bytes = &((struct memory *)memory)->bytes;
	size_t offset = address % cw_cursor_left(bytes);

	return offset + sizeof(*word) <= cw_cursor_left(bytes) &&
	       memcpy(word, bytes->at + offset, sizeof(*word));
}

static bool is_code(struct cw_memory *memory, uint64_t address)
{
	return address & 1;
}

static void step_from(const struct cw_eh_frame *tables, struct cw_memory *memory, uint64_t pc)
{
	struct cw_registers registers = { .known = (uint32_t)cw_hash_u64(pc) | 1 << CW_REG_SP };
	struct cw_cfi_row row;

	cw_cfi_function_start(tables, pc);
	if (!cw_cfi_find_row(tables, pc, &row))
		cw_guess_row(memory, pc, pc % 2, &row);
	assert(!(cw_rule_of_row(&row, pc) >> CW_RULE_BITS));
	cw_guess_frame_pointer(&row, &registers, memory, is_code);
	cw_unwind_step(&row, &registers, memory);
}

/* The input is .eh_frame_hdr, with .eh_frame after it. */
void fuzz_unwind(struct cw_cursor in)
{
	struct cw_eh_frame tables = { in.at, in.end, in.at, 1 << 20 };
	struct memory memory = { { read_word }, in };
	uint64_t start = 0, end = 0;

	if (!cw_cursor_left(&in))
		return;
	for (unsigned i = 0; i < MAX_FUNCTIONS && cw_cfi_next_function(&tables, end, &start, &end);
	     i++) {
		step_from(&tables, &memory.memory, start + (end - start) / 2);
		step_from(&tables, &memory.memory, end - 1);
	}
	step_from(&tables, &memory.memory, end);
}

struct heap {
	struct cw_python_reader reader;
	struct cw_cursor bytes;
	unsigned nr_reads;
	void *copy; /* of just the bytes that were asked for */
};

static const void *view(struct cw_python_reader *reader, uint64_t address, size_t size)
{
	struct heap *heap = (struct heap *)reader;
	size_t limit = cw_cursor_left(&heap->bytes);

	free(heap->copy);
	heap->copy = NULL;
	if (++heap->nr_reads > MAX_READS || address > limit || size > limit - address)
		return NULL;
	return memcpy(heap->copy = cw_alloc(size, 1), heap->bytes.at + address, size);
}

static uint64_t frame_of(struct cw_python_reader *reader, const struct cw_python_site *site)
{
	char text[CW_PYTHON_MAX_TEXT_BYTES + 1];

	cw_python_text(reader, site->name, text);
	cw_python_text(reader, site->file, text);
	return cw_frame_of_python(cw_python_line(reader, site));
}

/* After two bytes, the input is the process's memory with the thread's state at 8. */
void fuzz_python(struct cw_cursor in)
{
	static struct cw_python_stack stack;
	static uint64_t frames[CW_MAX_STACK_FRAMES], stack_pointers[CW_MAX_STACK_FRAMES];
	struct cw_python_interpreter interpreter = { .loop = { 100, 102 },
		                                     .plumbing = { 100, 104 },
		                                     .minor = 9 + fuzz_byte(&in) % 5 };
	size_t count = (size_t)fuzz_byte(&in) * 5 % CW_MAX_STACK_FRAMES;
	struct heap heap = { { &interpreter, cw_python_layout(interpreter.minor), view, frame_of },
		             in };
	struct cw_python_root root = { 0 };
	struct cw_python_site site;

	for (size_t i = 0; i < count; i++) {
		frames[i] = 100 + i % 6;
		stack_pointers[i] = 8 * i;
	}
	cw_python_innermost(&heap.reader, 8, &site);
	cw_python_walk(&heap.reader, 8, &root, &stack);
	count = cw_python_weave(&interpreter, &stack, stack_pointers, frames, count);
	assert(count <= CW_MAX_STACK_FRAMES);
	heap.nr_reads = 0;
	cw_python_walk(&heap.reader, 8, &root, &stack);
	count = cw_python_put_beneath(&stack, frames, CW_MIN(count, CW_MAX_STACK_FRAMES - 1));
	assert(count <= CW_MAX_STACK_FRAMES);
	free(heap.copy);
}
