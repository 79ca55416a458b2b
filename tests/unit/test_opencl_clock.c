#include "unit.h"

#include <stdlib.h>

/* It is part of a plug-in, which there is no linking with. */
#include "sources/opencl/clock.c" /* NOLINT(bugprone-suspicious-include) */

struct world {
	struct cw_cl_clock clock;
	uint64_t now_ns;
	int64_t offset_ns;
	double drift;
};

static uint64_t device_ns(const struct world *world, uint64_t host_ns)
{
	return host_ns + (uint64_t)(world->offset_ns + (int64_t)(world->drift * (double)host_ns));
}

/* Runs a command, checks what must always hold, and returns how far off its end was mapped. */
static uint64_t run_command(struct world *world, uint64_t length_ns)
{
	const uint64_t called_ns = world->now_ns, queued_ns = called_ns + 300 + random_below(2000);
	const uint64_t true_start_ns = queued_ns + 5000, true_end_ns = true_start_ns + length_ns;
	const struct cw_cl_times times = {
		.called_ns = called_ns,
		.returned_ns = queued_ns + 1000 + random_below(2000),
		.seen_ns = true_end_ns + 5000 + random_below(100000),
		.queued_ns = device_ns(world, queued_ns),
		.start_ns = device_ns(world, true_start_ns),
		.end_ns = device_ns(world, true_end_ns),
	};
	uint64_t start_ns, end_ns;

	cw_cl_clock_learn(&world->clock, &times);
	cw_cl_clock_map(&world->clock, &times, &start_ns, &end_ns);
	assert_in_range(start_ns, called_ns, end_ns);
	assert_in_range(end_ns, start_ns, times.seen_ns);
	world->now_ns = times.seen_ns + random_below(10 * CW_NS_PER_MS);
	return (uint64_t)llabs(difference(end_ns, true_end_ns));
}

static uint64_t worst_error_ns(struct world *world, uint64_t period_ns)
{
	uint64_t worst_ns = 0;

	for (uint64_t until_ns = world->now_ns + period_ns; world->now_ns < until_ns;) {
		uint64_t error_ns = run_command(world, 1000 + random_below(50000));

		worst_ns = CW_MAX(worst_ns, error_ns);
	}
	return worst_ns;
}

static void drift_is_learnt(void **state)
{
	static const double drifts[] = { 0, 20e-6, -20e-6, 500e-6, -500e-6 };

	for (size_t i = 0; i < CW_COUNT(drifts); i++) {
		struct world world = { .now_ns = 1000 * CW_NS_PER_S,
			               .offset_ns = i % 2 ? INT64_C(1) << 60 : -900000000000,
			               .drift = drifts[i] };

		worst_error_ns(&world, 5 * CW_NS_PER_S);
		assert_in_range(worst_error_ns(&world, 100 * CW_NS_PER_S), 0, 10000);
		/* Nothing corrects the map while a long command runs. */
		assert_in_range(run_command(&world, 5 * CW_NS_PER_S), 0, 15000);
	}
}

static void a_clock_that_jumps_is_found_again(void **state)
{
	static const int64_t jumps_ns[] = { 500000000000, -700000000000 };
	struct world world = { .now_ns = 1000 * CW_NS_PER_S };

	for (size_t i = 0; i < CW_COUNT(jumps_ns); i++) {
		worst_error_ns(&world, 5 * CW_NS_PER_S);
		world.offset_ns += jumps_ns[i];
		worst_error_ns(&world, 2 * CW_NS_PER_S);
		assert_in_range(worst_error_ns(&world, 5 * CW_NS_PER_S), 0, 10000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(drift_is_learnt),
		cmocka_unit_test(a_clock_that_jumps_is_found_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
