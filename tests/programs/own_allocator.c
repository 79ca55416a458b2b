/* Has its own malloc, which is not re-entrant and counts its calls. Nobody else may call it
 * before main(), or while the program only computes and marks regions. */
#define _GNU_SOURCE
#include <stdatomic.h>
#include <string.h>

#include <causeway/causeway.h>

#include "common.h"

enum { HEADER = 16 };

static _Alignas(HEADER) char heap[1 << 22];
static size_t used, calls;
static atomic_flag inside;

NOINLINE static void work_inside_malloc(void)
{
	spin_us(2000);
}

void *malloc(size_t size)
{
	CHECK(!atomic_flag_test_and_set(&inside));

	char *block = heap + used + HEADER;

	work_inside_malloc();
	calls++;
	used += HEADER + (size + HEADER - 1) / HEADER * HEADER;
	CHECK(used <= sizeof(heap));
	memcpy(block - HEADER, &size, sizeof(size));
	atomic_flag_clear(&inside);
	return block;
}

void free(void *block)
{
}

int main(void)
{
	char name[16];

	CHECK(calls == 0);
	for (int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "name %d", i);
		cw_region_push(name);

		void *volatile block = malloc(10);

		free(block);
		cw_region_pop();
	}
	printf("%zu calls\n", *(volatile size_t *)&calls);
	return 0;
}
