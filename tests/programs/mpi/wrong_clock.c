/* Preloaded, it gives a process the clocks of another host: CLOCK_OFFSET_S ahead, and CLOCK_DRIFT
 * fast. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000

static int64_t real_ns(clockid_t clock, struct timespec *now)
{
	syscall(SYS_clock_gettime, clock, now);
	return now->tv_sec * NS_PER_S + now->tv_nsec;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
	const char *offset = getenv("CLOCK_OFFSET_S"), *drift = getenv("CLOCK_DRIFT");

	if (!offset || !drift || (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME))
		return (int)syscall(SYS_clock_gettime, clock, now);

	int64_t gained_ns = (int64_t)((double)real_ns(CLOCK_MONOTONIC, now) * strtod(drift, NULL));
	int64_t ns = real_ns(clock, now) + gained_ns + (int64_t)(strtod(offset, NULL) * NS_PER_S);

	*now = (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
	return 0;
}
