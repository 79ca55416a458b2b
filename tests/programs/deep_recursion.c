/* Works at the bottom of 50000 stack frames. A profiler may shorten the stack it records, but
 * must keep the innermost function and must not slow the program to a crawl. */
#define _GNU_SOURCE
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition)                                                                      \
	do {                                                                                  \
		if (!(condition)) {                                                           \
			dprintf(STDOUT_FILENO, "FAILED line %d: %s\n", __LINE__, #condition); \
			_exit(1);                                                             \
		}                                                                             \
	} while (0)

static long long thread_cpu_us(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Always inlined, so that the CPU time belongs to the caller. */
static inline __attribute__((always_inline)) void spin_us(long long duration)
{
	const long long end = thread_cpu_us() + duration;
	volatile unsigned state = 1;
	do {
		for (int i = 0; i < 10000; i++)
			state = state * 1664525u + 1013904223u;
	} while (thread_cpu_us() < end);
}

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
