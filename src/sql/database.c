#include "sql/database.h"

#include "base/file.h"

int cw_database_fail(const struct cw_database *database, struct cw_error *error)
{
	int code = sqlite3_errcode(database->handle);
	const char *message = sqlite3_errmsg(database->handle);

	if (code == SQLITE_NOMEM)
		return cw_fail(error, "SQL: out of memory; --memory sets how much a query may use");
	if (code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN)
		return cw_fail(error,
		               "SQL: %s; temporary files go to %s (TMPDIR picks another folder)",
		               message, cw_file_scratch_folder());
	return cw_fail(error, "SQL: %.800s%s", message,
	               strstr(message, "no such ") && !strstr(message, "no such function")
	                       ? "; `causeway query --schema` lists them"
	                       : "");
}

int cw_database_run(struct cw_database *database, struct cw_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *sql = sqlite3_vmprintf(format, arguments);
	va_end(arguments);
	if (!sql)
		cw_out_of_memory();

	int code = sqlite3_exec(database->handle, sql, NULL, NULL, NULL);

	sqlite3_free(sql);
	return code ? cw_database_fail(database, error) : 0;
}

int cw_database_open(struct cw_database *database, const struct cw_selection *selection,
                     const char *path, const char *schema, struct cw_error *error)
{
	*database = (struct cw_database){ .source = { selection, { selection->trace } } };
	if (sqlite3_open_v2(path, &database->handle,
	                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
	                    NULL) ||
	    sqlite3_create_module(database->handle, "causeway", &cw_sql_module, database) ||
	    cw_sql_add_functions(database->handle))
		return cw_database_fail(database, error);

	/* Nothing here needs to survive a failure. */
	int result = cw_database_run(database, error,
	                             "PRAGMA temp_store = FILE; PRAGMA synchronous = OFF; "
	                             "PRAGMA journal_mode = OFF; PRAGMA temp.journal_mode = OFF");

	for (size_t i = 0; i < CW_NR_SQL_TABLES && !result; i++)
		result = cw_database_run(database, error,
		                         "CREATE VIRTUAL TABLE %s.%s USING causeway", schema,
		                         cw_sql_tables[i]->name);
	return result;
}

void cw_database_close(struct cw_database *database)
{
	sqlite3_close(database->handle);
	cw_sql_source_free(&database->source);
}

int cw_database_store(struct cw_database *database, size_t index, uint64_t columns,
                      const char *from, const char *to, struct cw_error *error)
{
	const struct cw_sql_table *table = cw_sql_tables[index];
	cw_buf list = { 0 };

	for (const char *at = table->columns; at; at = strchr(at, ','), columns >>= 1) {
		at += strspn(at, ", ");
		cw_buf_append(&list, ",", list.count > 0);
		cw_buf_append(&list, columns & 1 ? at : "NULL",
		              columns & 1 ? strcspn(at, " ") : strlen("NULL"));
	}

	int result = cw_database_run(
		database, error, "CREATE TABLE %s.%s (%s); INSERT INTO %s.%s SELECT %s FROM %s.%s",
		to, table->name, table->columns, to, table->name, cw_buf_terminate(&list), from,
		table->name);

	cw_vec_free(&list);
	return result;
}
