/* What queries on a profile need, and SQLite lacks. */
#include "analysis/distribution.h"
#include "base/pattern.h"
#include "sql/database.h"

struct percentile {
	struct cw_distribution values;
	unsigned percent;
};

static void add_to_percentile(sqlite3_context *context, int nr_values, sqlite3_value **values)
{
	struct percentile *state = sqlite3_aggregate_context(context, sizeof(*state));
	int64_t percent = sqlite3_value_int64(values[1]);

	if (!state)
		cw_out_of_memory();
	if (sqlite3_value_type(values[0]) == SQLITE_NULL)
		return;
	if (sqlite3_value_type(values[0]) != SQLITE_INTEGER || sqlite3_value_int64(values[0]) < 0 ||
	    sqlite3_value_type(values[1]) != SQLITE_INTEGER || percent < 0 || percent > 100) {
		sqlite3_result_error(
			context, "percentile(X, P) takes whole numbers from 0 up, P at most 100",
			-1);
		return;
	}
	state->percent = (unsigned)percent;
	cw_distribution_add(&state->values, (uint64_t)sqlite3_value_int64(values[0]));
}

static void finish_percentile(sqlite3_context *context)
{
	struct percentile *state = sqlite3_aggregate_context(context, 0);

	if (!state)
		return;
	if (state->values.count)
		sqlite3_result_int64(context, (int64_t)cw_distribution_percentile(&state->values,
		                                                                  state->percent));
	cw_distribution_free(&state->values);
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
