/* Work in fixed amounts, of which 100 units take about a millisecond. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define SPIN(units)                                                    \
	for (uint64_t x = 1, n = (uint64_t)(6000 * (units)); n; n--) { \
		x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9u;             \
		__asm__ volatile("" : "+r"(x));                        \
	}

static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
