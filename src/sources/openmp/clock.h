/* Turns ticks into nanoseconds inside the program, so that totals need no clock of their own. */
#pragma once

#include "runtime/thread.h"

/* A moment on both clocks. */
struct cw_omp_clock_pair {
	uint64_t other, ns;
};

/* Reads `other` between two readings of CLOCK_MONOTONIC, and keeps the closest of a few tries. */
struct cw_omp_clock_pair cw_omp_compare_clocks(uint64_t (*other)(void *), void *argument);

void cw_omp_clock_setup(void);
void cw_omp_clock_calibrate(void);
/* CLOCK_MONOTONIC for a moment in the recent past. */
uint64_t cw_omp_monotonic_ns(uint64_t ticks);

#define CW_OMP_FRACTION_BITS 32

extern struct cw_omp_rate {
	_Atomic uint64_t ns_per_tick, stale_at_ticks;
} cw_omp_rate __attribute__((visibility("hidden")));

/* For a length of time that lies between the setup and `now_ticks`. */
CW_INLINE uint64_t cw_omp_ns(uint64_t ticks, uint64_t now_ticks)
{
	if (cw_unlikely(now_ticks >= cw_omp_rate.stale_at_ticks))
		cw_omp_clock_calibrate();
	return (uint64_t)((cw_u128)ticks * cw_omp_rate.ns_per_tick >> CW_OMP_FRACTION_BITS);
}

CW_INLINE uint64_t cw_omp_last_ticks(void)
{
	return cw_likely(cw_self) ? cw_self->lanes[0].last_ticks : 0;
}

/* Now. If a span has begun or ended since cw_omp_last_ticks() gave `earlier`, no clock is read. */
CW_INLINE uint64_t cw_omp_ticks_since(uint64_t earlier)
{
	return cw_likely(cw_omp_last_ticks() != earlier) ? cw_omp_last_ticks() : cw_ticks();
}
