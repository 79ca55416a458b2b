/* What keeps a page small must lose no time and no count. */
#include "analysis/span_rows.h"
#include "analysis/stack_series.h"
#include "unit.h"

enum { COUNT = 200000, BUDGET = 2000, LONG_NS = 1 << 24 };

static void merged_spans_keep_their_time_and_long_ones_stay_whole(void **state)
{
	struct cw_span_rows rows = { BUDGET };
	uint32_t row = cw_span_rows_open(&rows, 1, 0, 0);
	uint64_t now_ns = 0, busy_ns = 0, count = 0, nr_long = 0;

	for (uint64_t i = 1; i <= COUNT; i++) {
		uint64_t ns = i % 5000 ? cw_hash_u64(i) % 300 : LONG_NS;

		cw_span_rows_add(&rows, row,
		                 (struct cw_block){ now_ns, now_ns + ns, .name = i % 50 ? 1 : 2,
		                                    .detail = i });
		now_ns += ns + cw_hash_u64(~i) % 100;
		busy_ns += ns;
		assert_true(rows.nr_blocks <= BUDGET);
	}
	assert_true(rows.nr_blocks > BUDGET / 4);
	now_ns = 0;
	cw_vec_each(block, &rows.list.items[0].blocks) {
		assert_true(block->start_ns >= now_ns);
		if (block->count > 1)
			assert_true(block->end_ns - block->start_ns < 2 * rows.cell_ns &&
			            !block->detail);
		if (block->count > 20)
			assert_int_equal(block->name, 1);
		nr_long += block->end_ns - block->start_ns == LONG_NS && block->detail;
		now_ns = block->end_ns;
		busy_ns -= block->busy_ns;
		count += block->count;
	}
	assert_int_equal(busy_ns, 0);
	assert_int_equal(count, COUNT);
	assert_int_equal(nr_long, COUNT / 5000);
	cw_span_rows_free(&rows);
}

/* The hot stack comes at a fixed beat, which thinning by a stride alone would miss or overstate. */
static void thinned_and_pruned_stacks_keep_their_shares(void **state)
{
	struct cw_stack_series series = { 0 };
	uint64_t by_track[3] = { 0 }, whole_ns = 0, hot_ns = 0, estimate_ns = 0;
	uint32_t root = cw_series_span_node(&series, 0, 1);

	cw_series_expect(&series, COUNT, BUDGET);
	for (uint32_t i = 0; i < COUNT; i++) {
		uint32_t node = cw_series_span_node(&series, root, i % 10 ? 3 + i : 2);

		cw_series_add(&series,
		              (struct cw_moment){ i, i % 10 ? 1 : 9, i < 50001 ? 1 : 2, node });
	}
	cw_series_prune(&series, BUDGET);
	assert_true(series.is_pruned && series.tree.branches.count <= BUDGET);
	assert_true(series.moments.count <= BUDGET + 1);
	cw_vec_each(branch, &series.tree.branches) {
		whole_ns += branch->node.self;
		if (branch->id && cw_series_place(&series, branch->node.label)->name == 2)
			hot_ns += branch->node.self;
	}
	cw_vec_each(moment, &series.moments) {
		uint32_t label = series.tree.branches.items[moment->node].node.label;

		by_track[moment->track] += moment->weight_ns;
		estimate_ns += cw_series_place(&series, label)->name == 2 ? moment->weight_ns : 0;
	}
	assert_int_equal(whole_ns, COUNT * 18 / 10);
	assert_int_equal(hot_ns, whole_ns / 2);
	assert_int_equal(by_track[1], 90009);
	assert_int_equal(by_track[1] + by_track[2], whole_ns);
	assert_in_range(estimate_ns, hot_ns * 92 / 100, hot_ns * 108 / 100);
	cw_series_free(&series);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merged_spans_keep_their_time_and_long_ones_stay_whole),
		cmocka_unit_test(thinned_and_pruned_stacks_keep_their_shares),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
