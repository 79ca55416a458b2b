#include "unit.h"

#include "analysis/distribution.h"

static void few_values_are_exact(void **state)
{
	static const uint64_t offsets[] = { 9, 2, 4, 4, 7, 4, 5, 5 };
	const uint64_t base = UINT64_C(1) << 50;
	struct cw_distribution values = { 0 };

	for (size_t i = 0; i < CW_COUNT(offsets); i++)
		cw_distribution_add(&values, base + offsets[i]);
	assert_int_equal(values.min, base + 2);
	assert_int_equal(cw_distribution_percentile(&values, 50), base + 4);
	assert_int_equal(cw_distribution_percentile(&values, 99), base + 9);
	assert_int_equal(cw_distribution_mean(&values), base + 5);
	assert_int_equal(cw_distribution_deviation(&values), 2);
	cw_distribution_free(&values);
}

static void many_are_within_the_stated_error_however_they_are_merged(void **state)
{
	enum { COUNT = 100000 };
	struct cw_distribution whole = { 0 }, merged = { 0 }, parts[3] = { 0 };

	for (uint64_t i = 1; i <= COUNT; i++) {
		cw_distribution_add(&whole, i * i);
		cw_distribution_add(&parts[i % 100 ? 1 : i / 100 % 2 * 2], i * i);
	}
	for (size_t i = 0; i < CW_COUNT(parts); i++) {
		cw_distribution_merge(&merged, &parts[i]);
		cw_distribution_free(&parts[i]);
	}
	for (unsigned percent = 1; percent <= 100; percent++) {
		uint64_t rank = (uint64_t)percent * COUNT / 100, truth = rank * rank;
		uint64_t found = cw_distribution_percentile(&whole, percent);

		assert_in_range(found, truth - truth / 250, truth + truth / 250);
		assert_int_equal(cw_distribution_percentile(&merged, percent), found);
	}
	assert_true(merged.min == 1 && merged.max == whole.max && merged.total == whole.total);
	assert_int_equal(cw_distribution_deviation(&merged), cw_distribution_deviation(&whole));
	cw_distribution_free(&whole);
	cw_distribution_free(&merged);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(few_values_are_exact),
		cmocka_unit_test(many_are_within_the_stated_error_however_they_are_merged),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
