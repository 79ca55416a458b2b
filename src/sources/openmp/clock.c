#include "sources/openmp/clock.h"

#define NR_TRIES 4
#define ANCHOR_LIFE_TICKS (1u << 20)

struct cw_omp_rate cw_omp_rate;

static struct cw_omp_clock_pair origin;

struct cw_omp_clock_pair cw_omp_compare_clocks(uint64_t (*other)(void *), void *argument)
{
	struct cw_omp_clock_pair best = { 0 };
	uint64_t least_gap = UINT64_MAX;

	for (int i = 0; i < NR_TRIES; i++) {
		uint64_t before = cw_monotonic_ns(), value = other(argument);
		uint64_t gap = cw_monotonic_ns() - before;

		if (gap < least_gap) {
			least_gap = gap;
			best = (struct cw_omp_clock_pair){ value, before + gap / 2 };
		}
	}
	return best;
}

static uint64_t read_ticks(void *unused)
{
	return cw_ticks();
}

void cw_omp_clock_setup(void)
{
	origin = cw_omp_compare_clocks(read_ticks, NULL);
}

/* Whenever the time since the origin has doubled, so no length is off by more than two readings. */
CW_COLD void cw_omp_clock_calibrate(void)
{
	struct cw_omp_clock_pair now = cw_omp_compare_clocks(read_ticks, NULL);
	uint64_t ticks = CW_MAX(now.other - origin.other, 1);

	cw_omp_rate.ns_per_tick =
		(uint64_t)(((cw_u128)(now.ns - origin.ns) << CW_OMP_FRACTION_BITS) / ticks);
	cw_omp_rate.stale_at_ticks = now.other + ticks;
}

uint64_t cw_omp_monotonic_ns(uint64_t ticks)
{
	static CW_THREAD_LOCAL struct cw_omp_clock_pair anchor;

	if (ticks > anchor.other + ANCHOR_LIFE_TICKS)
		anchor = cw_omp_compare_clocks(read_ticks, NULL);
	return ticks < anchor.other ? anchor.ns - cw_omp_ns(anchor.other - ticks, anchor.other)
	                            : anchor.ns + cw_omp_ns(ticks - anchor.other, ticks);
}
