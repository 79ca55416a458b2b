/*
 * Warm unwinding of 26 distinct frames: our walker beside libunwind's cached path.
 * Prints the least nanoseconds a frame for each, and the number of frames that each found.
 */
#define _GNU_SOURCE
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <link.h>
#include <stdio.h>

#include "base/clock.h"
#include "unwind/walk.h"

enum { ROUNDS = 15, WALKS = 100000 };

struct search {
	uint64_t pc;
	struct cw_eh_frame *tables;
};

static struct cw_walker walker;

static int find_in_object(struct dl_phdr_info *object, size_t size, void *context)
{
	struct search *search = context;
	uint64_t hdr = 0, end = 0;
	bool has_pc = false;

	for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
	     at++) {
		uint64_t start = object->dlpi_addr + at->p_vaddr;

		if (at->p_type == PT_GNU_EH_FRAME)
			hdr = start;
		if (at->p_type == PT_LOAD) {
			has_pc |= search->pc - start < at->p_memsz;
			end = start + at->p_memsz;
		}
	}
	*search->tables =
		(struct cw_eh_frame){ (void *)object->dlpi_addr, (void *)end, (void *)hdr, hdr };
	return has_pc;
}

/* Only the first walk comes here. */
static enum cw_tables_found find_tables(uint64_t pc, struct cw_eh_frame *tables)
{
	return dl_iterate_phdr(find_in_object, &(struct search){ pc, tables })
	               ? CW_TABLES_FOUND
	               : CW_TABLES_NO_MODULE;
}

__attribute__((noinline)) static size_t walk_with_ours(void)
{
	static uint64_t frames[CW_MAX_STACK_FRAMES];
	struct cw_registers registers;

	cw_registers_here(&registers);

	size_t count = cw_walk(&walker, &registers, frames);

	return frames[count - 1] == CW_MARKER_TRUNCATED ? 0 : count;
}

__attribute__((noinline)) static size_t walk_with_libunwind(void)
{
	static void *frames[CW_MAX_STACK_FRAMES];
	volatile int count = unw_backtrace(frames, CW_COUNT(frames));

	return (size_t)count;
}

__attribute__((noinline)) static int measure(void)
{
	size_t (*const walks[])(void) = { walk_with_ours, walk_with_libunwind };
	double least[] = { 1e9, 1e9 };
	size_t counts[] = { 0, 0 };

	for (int round = 0; round < 2 * ROUNDS; round++) {
		uint64_t start_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		int which = round % 2;

		for (int i = 0; i < WALKS; i++)
			counts[which] = walks[which]();

		double each = (double)(cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) / WALKS /
		              (double)counts[which];

		least[which] = CW_MIN(least[which], each);
	}
	printf("%.2f %.2f %zu %zu\n", least[0], least[1], counts[0], counts[1]);
	return counts[0] != counts[1];
}

/* Each has a frame of its own size, and no tail call. */
#define FRAME(name, next, words)                        \
	__attribute__((noinline)) static int name(void) \
	{                                               \
		volatile long locals[words] = { 0 };    \
		return next() + (int)locals[0];         \
	}
#define FOUR_FRAMES(name, next)      \
	FRAME(name##_a, next, 1)     \
	FRAME(name##_b, name##_a, 4) \
	FRAME(name##_c, name##_b, 9) \
	FRAME(name, name##_c, 20)

FOUR_FRAMES(fifth, measure)
FOUR_FRAMES(fourth, fifth)
FOUR_FRAMES(third, fourth)
FOUR_FRAMES(second, third)
FOUR_FRAMES(first, second)

int main(int argc, char **argv)
{
	walker.find_tables = find_tables;
	walker.stack_high = (uintptr_t)argv;
	walker.stack_low = walker.stack_high - (1u << 20);
	return first() != 0;
}
