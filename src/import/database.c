/* Finds which layout an SQLite file has, and feeds its queries' rows to tables. */
#include <inttypes.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "import/formats.h"
#include "import/queries.h"
#include "import/table.h"

/* A view can loop for ever, so queries get steps in proportion to the size of the file. */
#define STEPS_PER_CHECK 1000
#define BYTES_PER_CHECK 16

struct database {
	struct cw_builder *builder;
	struct cw_stream *stream;
	sqlite3 *handle;
	uint64_t checks_left;
	bool is_cut;
};

bool cw_is_database(struct cw_slice start)
{
	return cw_slice_starts_with(start, "SQLite format 3");
}

static int fail(const struct database *database, const char *what)
{
	return cw_fail(database->stream->error, "%s: cannot read %s: %s%s", database->stream->name,
	               what, sqlite3_errmsg(database->handle),
	               database->is_cut ? " (the file is cut off)" : "");
}

/* A new string, with the suffix for each @. Within double quotes it stays a name. */
static char *fill_in(const char *text, const char *suffix)
{
	char *escaped = sqlite3_mprintf("%w", suffix);
	cw_buf out = { 0 };

	if (!escaped)
		cw_out_of_memory();
	for (; *text; text++)
		cw_buf_append(&out, *text == '@' ? escaped : text,
		              *text == '@' ? strlen(escaped) : 1);
	sqlite3_free(escaped);
	return cw_buf_terminate(&out);
}

/* NULL on failure. */
static sqlite3_stmt *prepare(const struct database *database, const char *sql, const char *suffix)
{
	char *filled = fill_in(sql, suffix);
	sqlite3_stmt *statement = NULL;

	sqlite3_prepare_v2(database->handle, filled, -1, &statement, NULL);
	free(filled);
	return statement;
}

/* What the first step of a query on the table gives: SQLITE_ERROR if there is no such table. */
static int probe(const struct database *database, const char *table, const char *suffix)
{
	char *sql = cw_format("SELECT 1 FROM \"%s\"", table);
	sqlite3_stmt *statement = prepare(database, sql, suffix);
	int code = statement ? sqlite3_step(statement) : SQLITE_ERROR;

	sqlite3_finalize(statement);
	free(sql);
	return code;
}

static void add_stand_ins(const struct database *database, const char *suffix)
{
	for (const struct cw_query *table = cw_stand_in_tables; table->table; table++) {
		if (probe(database, table->table, suffix) != SQLITE_ERROR)
			continue;

		char *sql = cw_format("CREATE TEMP TABLE \"%s\" (%s)", table->table, table->sql);
		sqlite3_stmt *statement = prepare(database, sql, suffix);

		sqlite3_step(statement);
		sqlite3_finalize(statement);
		free(sql);
	}
}

static struct cw_slice slice_or_empty(const void *text)
{
	return cw_slice_of(text ? text : "");
}

static int read_rows(struct database *database, sqlite3_stmt *statement, struct cw_table *table,
                     struct cw_slice *cells, const char *name)
{
	struct cw_stream *stream = database->stream;
	struct cw_error cause;
	int code;

	for (uint64_t row = 1; (code = sqlite3_step(statement)) == SQLITE_ROW; row++) {
		if (table->kind == CW_TABLE_INCOMPLETE)
			return cw_fail(stream->error, "%s: table %s has no column %s", stream->name,
			               name, cw_table_lack(table));
		for (size_t i = 0; i < CW_NR_COLUMNS; i++)
			if (table->places[i])
				cells[table->places[i] - 1] = slice_or_empty(
					sqlite3_column_text(statement, (int)table->places[i] - 1));
		if (cw_table_add_row(table, cells, 0, &cause))
			return cw_fail(stream->error, "%s: table %s, row %" PRIu64 ": %.800s",
			               stream->name, name, row, cause.message);
	}
	return code == SQLITE_DONE || (code == SQLITE_CORRUPT && database->is_cut)
	               ? 0
	               : fail(database, name);
}

static int run_query(struct database *database, const struct cw_query *query, const char *suffix)
{
	sqlite3_stmt *statement = prepare(database, query->sql, suffix);
	size_t count = (size_t)sqlite3_column_count(statement);
	struct cw_slice *cells = cw_alloc(count, sizeof(*cells));
	char *name = fill_in(query->table, "");
	struct cw_table table;

	for (size_t i = 0; i < count; i++)
		cells[i] = slice_or_empty(sqlite3_column_name(statement, (int)i));
	cw_table_init(&table, database->builder, cells, count);

	int result = statement ? read_rows(database, statement, &table, cells, name)
	                       : fail(database, name);

	cw_table_finish(&table);
	sqlite3_finalize(statement);
	free(name);
	free(cells);
	return result;
}

static bool has_any_table(const struct database *database, const struct cw_query *queries)
{
	while (queries->table && probe(database, queries->table, "") == SQLITE_ERROR)
		queries++;
	return queries->table;
}

static int run_queries(struct database *database, const struct cw_query *queries,
                       const char *suffix)
{
	int result = 0;

	add_stand_ins(database, suffix);
	for (; queries->table && !result; queries++) {
		int code = probe(database, queries->table, suffix);

		if (code != SQLITE_ERROR && code != SQLITE_DONE)
			result = run_query(database, queries, suffix);
	}
	return result;
}

/* The views with plain names join all runs in one, which SQLite then cannot index. */
static int find_suffixes(struct database *database, cw_text_vec *suffixes)
{
	sqlite3_stmt *statement =
		prepare(database,
	                "SELECT substr(name, length('rocpd_string') + 1) FROM sqlite_master "
	                "WHERE type = 'table' AND name GLOB 'rocpd_string_*'",
	                "");
	int code = SQLITE_ERROR;

	while (statement && (code = sqlite3_step(statement)) == SQLITE_ROW)
		cw_vec_push(suffixes,
		            cw_strdup(slice_or_empty(sqlite3_column_text(statement, 0)).at));

	int result = code == SQLITE_DONE || (database->is_cut && suffixes->count)
	                     ? 0
	                     : fail(database, "its list of tables");

	sqlite3_finalize(statement);
	return result;
}

static int read_layout(struct database *database)
{
	cw_text_vec suffixes = { 0 };
	int result = find_suffixes(database, &suffixes);

	if (result || suffixes.count) {
		cw_vec_each(suffix, &suffixes)
			result =
				result ? result : run_queries(database, cw_rocpd3_queries, *suffix);
	} else if (has_any_table(database, cw_rocpd3_queries)) {
		result = run_queries(database, cw_rocpd3_queries, "");
	} else if (has_any_table(database, cw_rocpd2_queries)) {
		result = run_queries(database, cw_rocpd2_queries, "");
	} else if (has_any_table(database, cw_rocprof_queries)) {
		result = run_queries(database, cw_rocprof_queries, "");
	} else {
		result = CW_NOT_A_TRACE;
	}
	cw_text_vec_free(&suffixes);
	return result;
}

static int is_out_of_steps(void *context)
{
	struct database *database = context;

	return !database->checks_left || !--database->checks_left;
}

/* The size that the header gives; 0 if it is not there. */
static uint64_t stated_size(struct cw_slice start)
{
	uint16_t page_bytes;
	uint32_t nr_pages;

	if (start.size < 32)
		return 0;
	memcpy(&page_bytes, start.at + 16, sizeof(page_bytes));
	memcpy(&nr_pages, start.at + 28, sizeof(nr_pages));
	return (uint64_t)be32toh(nr_pages) *
	       (be16toh(page_bytes) == 1 ? 65536 : be16toh(page_bytes));
}

static int read_file(struct database *database, const char *path, uint64_t stated_bytes)
{
	char *log_path = cw_format("%s-wal", path);
	struct stat status = { 0 }, log = { 0 };
	bool has_log = !stat(log_path, &log);
	cw_buf uri = { 0 };

	stat(path, &status);
	database->is_cut = !has_log && (uint64_t)status.st_size < stated_bytes;
	database->checks_left =
		(uint64_t)(status.st_size + log.st_size) / BYTES_PER_CHECK + STEPS_PER_CHECK;
	cw_buf_append(&uri, "file:", strlen("file:"));
	for (char escape[4]; *path; path++)
		cw_buf_append(&uri, escape,
		              (size_t)snprintf(escape, sizeof(escape), "%%%02x", (uint8_t)*path));
	/* An immutable file needs no lock, so nothing is written beside it. */
	if (!has_log)
		cw_buf_append(&uri, "?immutable=1", strlen("?immutable=1"));

	int code =
		sqlite3_open_v2(cw_buf_terminate(&uri), &database->handle,
	                        SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);

	cw_vec_free(&uri);
	free(log_path);
	if (code)
		return fail(database, "it");
	sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, is_out_of_steps, database);
	if (database->is_cut) {
		/* With this, SQLite reads the pages that are there. */
		sqlite3_db_config(database->handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
		cw_trace_problem(database->builder->trace, true,
		                 "%s is cut off at byte %jd of %" PRIu64
		                 "; what could be found was read",
		                 database->stream->name, (intmax_t)status.st_size, stated_bytes);
	}
	return read_layout(database);
}

int cw_read_database(struct cw_builder *builder, struct cw_stream *stream)
{
	struct database database = { builder, stream };
	uint64_t stated_bytes = stated_size(cw_stream_window(stream));
	int result;

	if (stream->is_plain_file) {
		result = read_file(&database, stream->name, stated_bytes);
	} else {
		char *path = cw_format("%s/causeway.XXXXXX", cw_file_scratch_folder());
		int fd = mkstemp(path);

		result = cw_stream_save(stream, fd);
		if (!result)
			result = read_file(&database, path, stated_bytes);
		if (fd >= 0) {
			unlink(path);
			close(fd);
		}
		free(path);
	}
	sqlite3_close(database.handle);
	return result;
}
