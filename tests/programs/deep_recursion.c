/* Works at the bottom of 50000 stack frames. A profiler may shorten the stack it records, but
 * must keep the innermost function and must not slow the program to a crawl. */
#define _GNU_SOURCE
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common.h"

enum { DEPTH = 50000 };

__attribute__((noinline)) static void work_at_recursion_bottom(void)
{
	spin_us(350000);
}

__attribute__((noinline)) static long descend(int remaining)
{
	volatile int kept = remaining; /* Read after the call, so the recursion stays real. */
	if (remaining == 0) {
		work_at_recursion_bottom();
		return 0;
	}
	const long below = descend(remaining - 1);
	return below + kept;
}

int main(void)
{
	const long sum = descend(DEPTH);
	CHECK(sum == DEPTH * (DEPTH + 1L) / 2);
	printf("depth %d, sum %ld\n", DEPTH, sum);
	return 0;
}
