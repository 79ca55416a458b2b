/* What queries on a profile need, and SQLite lacks. */
#include <math.h>

#include "analysis/distribution.h"
#include "base/pattern.h"
#include "base/sort.h"
#include "sql/database.h"

/* P is kept in whole parts of 100%, so that 99.9% of 1,000 values is 999 and not a hair more. */
#define PARTS 100000000u

/* Durations and counts take bounded memory. Other numbers are kept, within SQLite's limit. */
struct percentile {
	struct cw_distribution naturals;
	double *others;
	size_t nr_others, capacity;
	uint64_t parts;
};

static bool is_number(sqlite3_value *value)
{
	return sqlite3_value_type(value) == SQLITE_INTEGER ||
	       sqlite3_value_type(value) == SQLITE_FLOAT;
}

static bool add_other(struct percentile *state, double value)
{
	if (state->nr_others == state->capacity) {
		size_t capacity = 2 * state->capacity + 8;
		double *larger = sqlite3_realloc64(state->others, capacity * sizeof(*larger));

		if (!larger)
			return false;
		state->others = larger;
		state->capacity = capacity;
	}
	state->others[state->nr_others++] = value;
	return true;
}

static void add_to_percentile(sqlite3_context *context, int nr_values, sqlite3_value **values)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof(*state));
	double percent = is_number(values[1]) ? sqlite3_value_double(values[1]) : -1;

	if (!state)
		cw_out_of_memory();
	if (sqlite3_value_type(values[0]) == SQLITE_NULL)
		return;
	if (!is_number(values[0]) || percent < 0 || percent > 100) {
		sqlite3_result_error(context,
		                     "percentile(X, P) takes numbers, with P from 0 to 100", -1);
		return;
	}
	state->parts = (uint64_t)llround(percent / 100 * PARTS);
	if (sqlite3_value_type(values[0]) == SQLITE_INTEGER && sqlite3_value_int64(values[0]) >= 0)
		cw_distribution_add(&state->naturals, (uint64_t)sqlite3_value_int64(values[0]));
	else if (!add_other(state, sqlite3_value_double(values[0])))
		sqlite3_result_error_nomem(context);
}

/* Bisects for how many of the `rank` least values are among the others. */
static void give_value_of_rank(sqlite3_context *context, struct percentile *state, uint64_t rank)
{
	uint64_t low = cw_excess(rank, state->naturals.count),
		 high = CW_MIN(rank, state->nr_others);

	if (state->nr_others)
		qsort(state->others, state->nr_others, sizeof(double), cw_compare_doubles);
	while (low < high) {
		uint64_t middle = (low + high) / 2;

		if (state->others[middle] <
		    (double)cw_distribution_at_rank(&state->naturals, rank - middle))
			low = middle + 1;
		else
			high = middle;
	}

	uint64_t natural = cw_distribution_at_rank(&state->naturals, rank - low);

	if (low && (low == rank || state->others[low - 1] > (double)natural))
		sqlite3_result_double(context, state->others[low - 1]);
	else
		sqlite3_result_int64(context, (int64_t)natural);
}

static void finish_percentile(sqlite3_context *context)
{
	struct percentile *state = sqlite3_aggregate_context(context, 0);

	if (!state)
		return;

	cw_u128 count = state->naturals.count + state->nr_others;
	uint64_t rank = (uint64_t)((count * state->parts + PARTS - 1) / PARTS);

	if (count)
		give_value_of_rank(context, state, CW_MAX(rank, 1));
	cw_distribution_free(&state->naturals);
	sqlite3_free(state->others);
}

static void free_pattern(void *pattern)
{
	cw_pattern_free(pattern);
}

/* `text REGEXP pattern` calls it with the pattern first. */
static void match(sqlite3_context *context, int nr_values, sqlite3_value **values)
{
	const char *source = (const char *)sqlite3_value_text(values[0]);
	const char *text = (const char *)sqlite3_value_text(values[1]);
	struct cw_pattern *kept = sqlite3_get_auxdata(context, 0), *pattern = kept;
	struct cw_error error;

	if (!source || !text)
		return;
	if (!pattern && !(pattern = cw_pattern_new(source, "REGEXP", &error))) {
		sqlite3_result_error(context, error.message, -1);
		return;
	}
	sqlite3_result_int(context,
	                   cw_pattern_finds(pattern, text, (size_t)sqlite3_value_bytes(values[1])));
	if (!kept)
		sqlite3_set_auxdata(context, 0, pattern, free_pattern);
}

int cw_sql_add_functions(sqlite3 *handle)
{
	int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
	int code = sqlite3_create_function(handle, "percentile", 2, flags, NULL, NULL,
	                                   add_to_percentile, finish_percentile);

	return code ? code
	            : sqlite3_create_function(handle, "regexp", 2, flags, NULL, match, NULL, NULL);
}
