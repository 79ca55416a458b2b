#include <strings.h>

#include "sql/database.h"
#include "sql/sql.h"

/* The stored tables have one such share of the memory, and so has each sort. */
#define MEMORY_SHARES 8u

/* Some pragmas act as soon as they are prepared, so being read-only when run is not enough. */
static int authorize(void *context, int action, const char *subject, const char *function,
                     const char *schema, const char *view)
{
	switch (action) {
	case SQLITE_PRAGMA:
		return !strcasecmp(subject, "table_info") ? SQLITE_OK : SQLITE_DENY;
	case SQLITE_FUNCTION:
		return !strcasecmp(function, "load_extension") ||
		                       !strcasecmp(function, "fts3_tokenizer")
		               ? SQLITE_DENY
		               : SQLITE_OK;
	case SQLITE_UPDATE:
		/* SQLite asks this when it first meets json_each() or the like, and writes nothing.
		 */
		return !strcmp(subject, "sqlite_master") ? SQLITE_OK : SQLITE_DENY;
	case SQLITE_SELECT:
	case SQLITE_READ:
	case SQLITE_RECURSIVE:
		return SQLITE_OK;
	default:
		return SQLITE_DENY;
	}
}

static bool holds_a_statement(sqlite3 *handle, const char *text)
{
	sqlite3_stmt *statement = NULL;
	int code = SQLITE_OK;

	while (*text && !code && !statement)
		code = sqlite3_prepare_v2(handle, text, -1, &statement, &text);
	sqlite3_finalize(statement);
	return code || statement;
}

/* Finalize the statement even after a failure. */
static int prepare(struct cw_database *database, const char *text, sqlite3_stmt **statement,
                   struct cw_error *error)
{
	const char *rest;

	sqlite3_set_authorizer(database->handle, authorize, NULL);

	int code = sqlite3_prepare_v2(database->handle, text, -1, statement, &rest);

	if (code == SQLITE_AUTH || (*statement && !sqlite3_stmt_readonly(*statement)) ||
	    (code && strstr(sqlite3_errmsg(database->handle), "may not be modified")))
		return cw_fail(error, "a query may only read; `causeway export --format sqlite` "
		                      "gives a copy to change");
	if (code)
		return cw_database_fail(database, error);
	if (!*statement || holds_a_statement(database->handle, rest))
		return cw_fail(error, "a query must be exactly one statement");
	return 0;
}

/*
 * One scan streams from the trace. A join would scan over and over, so it gets stored copies of
 * the columns that it reads, which hide the virtual tables, and which SQLite can index.
 */
static int store_what_is_read(struct cw_database *database, struct cw_error *error)
{
	int result = 0;

	sqlite3_set_authorizer(database->handle, NULL, NULL);
	for (size_t i = 0; i < CW_NR_SQL_TABLES && !result; i++)
		if (database->is_scanned[i])
			result = cw_database_store(database, i, database->columns_read[i], "main",
			                           "temp", error);
	return result;
}

static struct cw_cell cell_of(sqlite3_stmt *statement, int column)
{
	struct cw_cell cell = { CW_CELL_PASSING_TEXT };

	switch (sqlite3_column_type(statement, column)) {
	case SQLITE_NULL:
		return (struct cw_cell){ 0 };
	case SQLITE_INTEGER:
		return cw_sql_integer((uint64_t)sqlite3_column_int64(statement, column));
	case SQLITE_FLOAT:
		return cw_sql_real(sqlite3_column_double(statement, column));
	default:
		cell.text = (const char *)sqlite3_column_text(statement, column);
		cell.size = (uint32_t)sqlite3_column_bytes(statement, column);
		return cell.text ? cell : (struct cw_cell){ CW_CELL_TEXT, .text = "" };
	}
}

static int print_rows(struct cw_database *database, sqlite3_stmt *statement,
                      enum cw_row_format format, FILE *out, struct cw_error *error)
{
	int nr_columns = sqlite3_column_count(statement), code = sqlite3_step(statement);

	/* Most failures come before the first row, and then nothing is printed. */
	if (code != SQLITE_ROW && code != SQLITE_DONE)
		return cw_database_fail(database, error);

	struct cw_cell *cells = cw_alloc((size_t)nr_columns, sizeof(*cells));
	struct cw_row_printer printer = { out, format };

	for (int i = 0; i < nr_columns; i++) {
		const char *name = sqlite3_column_name(statement, i);

		cw_vec_push(&printer.names, cw_strdup(name ? name : ""));
	}
	for (; code == SQLITE_ROW && !ferror(out); code = sqlite3_step(statement)) {
		for (int i = 0; i < nr_columns; i++)
			cells[i] = cell_of(statement, i);
		cw_rows_print(&printer, cells);
	}
	cw_rows_finish(&printer);
	free(cells);
	return code == SQLITE_DONE || code == SQLITE_ROW ? 0 : cw_database_fail(database, error);
}

static int limit_memory(struct cw_database *database, uint64_t bytes, struct cw_error *error)
{
	long long share_kib = (long long)CW_MIN(bytes / MEMORY_SHARES >> 10, 1u << 20);

	return cw_database_run(database, error,
	                       "PRAGMA hard_heap_limit = %lld; PRAGMA main.cache_size = -%lld; "
	                       "PRAGMA temp.cache_size = -%lld",
	                       (long long)bytes, share_kib, share_kib);
}

int cw_sql_query(const struct cw_selection *selection, const struct cw_sql_request *request,
                 FILE *out, struct cw_error *error)
{
	struct cw_database database;
	sqlite3_stmt *statement = NULL;
	int result = cw_database_open(&database, selection, ":memory:", "main", error);

	if (!result && request->memory_bytes)
		result = limit_memory(&database, request->memory_bytes, error);
	if (!result)
		result = prepare(&database, request->text, &statement, error);
	if (!result && database.nr_scans > 1) {
		sqlite3_finalize(statement);
		statement = NULL;
		result = store_what_is_read(&database, error);
		if (!result)
			result = prepare(&database, request->text, &statement, error);
	}
	if (!result)
		result = print_rows(&database, statement, request->format, out, error);
	sqlite3_finalize(statement);
	cw_database_close(&database);
	return result;
}
