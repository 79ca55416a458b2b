/* A buggy program: between regions, it writes rubbish over the blocks that it shares with the
 * recorder. Usage: scribble SEED */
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

int main(int argc, char **argv)
{
	unsigned char *arena = find_arena();
	unsigned seed = (unsigned)strtoul(argv[1], NULL, 10);

	CHECK(arena);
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
	return 0;
}
