/* What a GPU call's span costs, from a stack of a given depth. Run it under `causeway run`. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>

#include "runtime/plugin.h"

#define CALLS 500000u

static __attribute__((noinline)) uint64_t descend(long depth)
{
	/* Keeps each frame, by ruling out a tail call. */
	volatile uint64_t ns = 0;

	if (depth > 1)
		return descend(depth - 1) + ns;
	ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	for (uint64_t id = 1; id <= CALLS; id++) {
		cw_plugin_api.call_enter("launch", id, 0, true);
		cw_plugin_api.call_exit();
	}
	return cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - ns;
}

int main(int argc, char **argv)
{
	if (argc != 2 || !&cw_plugin_api)
		return 2;
	printf("%.1f\n", (double)descend(strtol(argv[1], NULL, 10)) / CALLS);
	return 0;
}
