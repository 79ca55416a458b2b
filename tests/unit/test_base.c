#include "unit.h"

#include "base/buf.h"
#include "base/intern.h"
#include "base/sorter.h"
#include "base/text.h"

static void varints_round_trip_and_fail_when_cut(void **state)
{
	cw_buf buf = { 0 };

	for (unsigned i = 0; i < 10000; i++) {
		int64_t value = (int64_t)random_bits() >> i % 64;

		buf.count = 0;
		cw_buf_zigzag(&buf, value);

		struct cw_cursor whole = cw_buf_cursor(&buf),
				 cut = cw_cursor_of(buf.items, buf.count - 1);

		assert_true(cw_read_zigzag(&whole) == value && !whole.failed &&
		            !cw_cursor_left(&whole));
		assert_true(!cw_read_varint(&cut) && cut.failed);
	}
	cw_vec_free(&buf);
}

static void the_map_agrees_with_an_array(void **state)
{
	uint64_t truth[500] = { 0 };
	struct cw_map map = { 0 };

	for (unsigned i = 1; i < 100000; i++) {
		uint64_t key = random_below(CW_COUNT(truth));

		assert_int_equal(cw_map_get(&map, key), truth[key]);
		if (random_below(2)) {
			cw_map_put(&map, key, truth[key] = i);
		} else {
			assert_int_equal(cw_map_remove(&map, key), truth[key]);
			truth[key] = 0;
		}
	}
	cw_map_free(&map);
}

static void interning_tells_prefixes_and_nuls_apart(void **state)
{
	struct cw_intern table = { 0 };

	for (int round = 0; round < 2; round++)
		for (size_t size = 0; size <= 10; size++)
			assert_int_equal(cw_intern_bytes(&table, "ab\0\0\0\0\0\0\0\0", size, NULL),
			                 size + 1);
	cw_intern_free(&table);
}

struct seen {
	uint64_t last, count, sum;
};

static int compare_numbers(const void *left, const void *right)
{
	return CW_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void see(void *context, const void *row)
{
	struct seen *seen = context;
	uint64_t number = *(const uint64_t *)row;

	assert_true(number >= seen->last);
	*seen = (struct seen){ number, seen->count + 1, seen->sum + number };
}

static int sort_numbers(size_t budget_bytes, struct cw_error *error)
{
	struct cw_sorter *sorter = cw_sorter_new(sizeof(uint64_t), budget_bytes, compare_numbers);
	struct seen seen = { 0 };
	uint64_t sum = 0;

	for (int i = 0; i < 50000; i++) {
		uint64_t number = random_below(20000);

		sum += number;
		cw_sorter_add(sorter, &number);
	}

	int result = cw_sorter_drain(sorter, see, &seen, error);

	assert_true(result || (seen.count == 50000 && seen.sum == sum));
	cw_sorter_free(sorter);
	return result;
}

static void sorting_gives_the_same_at_any_budget(void **state)
{
	struct cw_error error;

	for (size_t budget_bytes = 1000; budget_bytes <= 1000000; budget_bytes *= 10)
		assert_int_equal(sort_numbers(budget_bytes, &error), 0);
	setenv("TMPDIR", "/no/such/folder", 1);
	assert_int_equal(sort_numbers(1000, &error), -ENOENT);
	assert_non_null(strstr(error.message, "/no/such/folder"));
	unsetenv("TMPDIR");
}

static void assert_made(char *made, const char *expected)
{
	assert_string_equal(made, expected);
	free(made);
}

static void text_is_made_harmless(void **state)
{
	assert_made(cw_text_printable("caf\xc3\xa9\033[0m", 99), "caf\xc3\xa9\\x1b[0m");
	/* A C1 control, an overlong slash, a surrogate and a cut character. */
	assert_made(cw_text_printable("\xc2\x9b \xc0\xaf \xed\xa0\x80 \xe2\x82", 99),
	            "\\xc2\\x9b \\xc0\\xaf \\xed\\xa0\\x80 \\xe2\\x82");
	assert_made(cw_text_printable("12345678", 8), "12345678");
	assert_made(cw_text_printable("123456789", 8), "12345...");
	assert_made(cw_text_shell_word("a/b.cway"), "a/b.cway");
	assert_made(cw_text_shell_word("it's $x"), "'it'\\''s $x'");
}

static void quantities_have_three_digits(void **state)
{
	assert_string_equal(cw_text_duration(999).text, "999 ns");
	assert_string_equal(cw_text_duration(9996).text, "10.0 us");
	assert_string_equal(cw_text_duration(999600).text, "1.00 ms");
	assert_string_equal(cw_text_duration(7200000000000).text, "7200 s");
	assert_string_equal(cw_text_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(varints_round_trip_and_fail_when_cut),
		cmocka_unit_test(the_map_agrees_with_an_array),
		cmocka_unit_test(interning_tells_prefixes_and_nuls_apart),
		cmocka_unit_test(sorting_gives_the_same_at_any_budget),
		cmocka_unit_test(text_is_made_harmless),
		cmocka_unit_test(quantities_have_three_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
