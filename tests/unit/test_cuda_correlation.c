#include "unit.h"

#include "sources/cuda/correlation.h"

/* A call's work is reported later than the call, and after other calls have been made. */
static void calls_and_their_work_agree_through_many_wraps(void **state)
{
	_Atomic uint64_t landmark = 0;

	for (uint64_t call = 1; call < 5ull << 32; call += 1 + random_below(1u << 22)) {
		uint64_t earlier = call - random_below(call < 1u << 30 ? call : 1u << 30);

		if (!(uint32_t)call || !(uint32_t)earlier)
			continue;
		assert_int_equal(cw_cuda_widen(&landmark, (uint32_t)call), call);
		assert_int_equal(cw_cuda_widen(&landmark, (uint32_t)earlier), earlier);
		assert_int_equal(cw_cuda_widen(&landmark, 0), 0);
	}
}

static void the_first_number_may_be_high(void **state)
{
	_Atomic uint64_t landmark = 0;

	assert_int_equal(cw_cuda_widen(&landmark, UINT32_MAX), UINT32_MAX);
	assert_int_equal(cw_cuda_widen(&landmark, 1), (1ull << 32) + 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(calls_and_their_work_agree_through_many_wraps),
		cmocka_unit_test(the_first_number_may_be_high),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
