/*
 * A buggy program: between regions, it writes rubbish over what it shares with the recorder.
 *
 *   scribble blocks SEED
 *   scribble control OFFSET SIZE BYTE    fills that part of the control pages, then works on
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <causeway/causeway.h>

#include "common.h"

enum { PAGE = 4096, CONTROL_PAGES = 3, PAGES = 24, BLOCK_HEADER = 64 };

static unsigned char *find_arena(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	while (maps && fgets(line, sizeof(line), maps))
		if (strstr(line, "memfd:causeway"))
			return (unsigned char *)(uintptr_t)strtoull(line, NULL, 16);
	return NULL;
}

static void spoil_blocks(unsigned char *arena, unsigned seed)
{
	for (int i = 0; i < 3000; i++) {
		struct cw_annotation note = cw_integer("i", i);
		int reach = rand_r(&seed) % 2 ? 2 * BLOCK_HEADER : PAGE;

		cw_region_push_with("region", &note, (size_t)i % 2);
		cw_counter("counter", i);
		cw_range_end(cw_range_begin("range"));
		spin_us(1);
		cw_region_pop();
		arena[(CONTROL_PAGES + rand_r(&seed) % PAGES) * PAGE + rand_r(&seed) % reach] =
			(unsigned char)rand_r(&seed);
	}
}

/* Enough to fill some blocks, and to be sampled. */
static void *work(void *name)
{
	for (int i = 0; i < 5000; i++) {
		cw_region_push(name);
		cw_region_pop();
	}
	spin_us(2000);
	return NULL;
}

static void spoil_control(unsigned char *start, size_t size, int byte)
{
	pthread_t thread;
	pid_t child;

	work("before");
	memset(start, byte, size);
	work("after");
	CHECK(!pthread_create(&thread, NULL, work, "thread") && !pthread_join(thread, NULL));
	if (!(child = fork())) {
		work("child");
		execlp("true", "true", NULL);
		_exit(1);
	}
	CHECK(!wait_for(child));
}

int main(int argc, char **argv)
{
	unsigned char *arena = find_arena();
	unsigned long number = strtoul(argv[2], NULL, 10);

	CHECK(arena);
	if (!strcmp(argv[1], "blocks"))
		spoil_blocks(arena, (unsigned)number);
	else
		spoil_control(arena + number, strtoul(argv[3], NULL, 10),
		              (int)strtol(argv[4], NULL, 10));
	return 0;
}
