/* The system's clocks in nanoseconds. Signal-safe. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define CW_NS_PER_US UINT64_C(1000)
#define CW_NS_PER_MS UINT64_C(1000000)
#define CW_NS_PER_S UINT64_C(1000000000)

static inline uint64_t cw_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * CW_NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t cw_timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * CW_NS_PER_S + (uint64_t)time.tv_usec * CW_NS_PER_US;
}

static inline struct timespec cw_timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / CW_NS_PER_S), (long)(ns % CW_NS_PER_S) };
}

/* 0 if the clock cannot be read. */
static inline uint64_t cw_clock_ns(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : cw_timespec_ns(now);
}

static inline uint64_t cw_monotonic_ns(void)
{
	return cw_clock_ns(CLOCK_MONOTONIC);
}
