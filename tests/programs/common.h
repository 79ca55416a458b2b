/* What the test programs share. */
#pragma once

#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

#define CHECK(condition)                                                                      \
	do {                                                                                  \
		if (!(condition)) {                                                           \
			dprintf(STDOUT_FILENO, "FAILED line %d: %s\n", __LINE__, #condition); \
			_exit(1);                                                             \
		}                                                                             \
	} while (0)

static inline long long clock_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Always inlined, so that the CPU time belongs to the caller. */
static inline __attribute__((always_inline)) void spin_us(long long duration)
{
	const long long end = clock_us(CLOCK_THREAD_CPUTIME_ID) + duration;
	volatile unsigned state = 1;

	do {
		for (int i = 0; i < 10000; i++)
			state = state * 1664525u + 1013904223u;
	} while (clock_us(CLOCK_THREAD_CPUTIME_ID) < end);
}

/* The child's exit code, or minus the signal that ended it. */
static inline int wait_for(pid_t child)
{
	int status;

	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
