#include "sql/database.h"
#include "sql/sql.h"

#define SCHEMA_VERSION 1

struct span_finder {
	struct cw_sink sink;
	bool has_found;
};

int cw_sql_export_database(const struct cw_selection *selection, const char *path,
                           struct cw_error *error)
{
	/* SQLite has its own meanings for names such as file:x and :memory:. */
	char *plain_path = cw_format("%s%s", *path == '/' ? "" : "./", path);
	struct cw_database database;
	int result = cw_database_open(&database, selection, plain_path, "temp", error);

	if (!result)
		result = cw_database_run(&database, error, "BEGIN; PRAGMA user_version = %d",
		                         SCHEMA_VERSION);
	for (size_t i = 0; i < CW_NR_SQL_TABLES && !result; i++)
		result = cw_database_store(&database, i, UINT64_MAX, "temp", "main", error);
	if (!result)
		result = cw_database_run(
			&database, error,
			"CREATE INDEX main.frames_by_stack ON frames (stack); COMMIT");
	if (result)
		cw_error_set(error, "cannot write the database: %s",
		             sqlite3_errmsg(database.handle));
	cw_database_close(&database);
	free(plain_path);
	return result;
}

static void note_a_span(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	if (count)
		((struct span_finder *)sink)->has_found = true;
}

static bool has_spans(const struct cw_selection *selection)
{
	struct span_finder finder = { { .spans = note_a_span } };
	struct cw_selection part = *selection;

	while (!finder.has_found && part.parts.end < selection->trace->input->nr_parts) {
		part.parts.first = part.parts.end++;
		cw_selection_read(&part, &(struct cw_sink *){ &finder.sink }, 1);
	}
	return finder.has_found;
}

int cw_sql_export_csv(const struct cw_selection *selection, const char *table, FILE *out,
                      struct cw_error *error)
{
	if (!table)
		table = selection->trace->sampling.period_ns && !has_spans(selection) ? "samples"
		                                                                      : "spans";
	for (size_t i = 0; i < CW_NR_SQL_TABLES; i++) {
		if (strcmp(table, cw_sql_tables[i]->name) != 0)
			continue;

		char *text = cw_format("SELECT * FROM %s", table);
		int result = cw_sql_query(selection, &(struct cw_sql_request){ text, CW_ROWS_CSV },
		                          out, error);

		free(text);
		return result;
	}
	return cw_fail(error, "there is no table \"%.200s\"; `causeway query --schema` lists them",
	               table);
}

void cw_sql_print_schema(FILE *out)
{
	for (size_t i = 0; i < CW_NR_SQL_TABLES; i++)
		fprintf(out, "CREATE TABLE %s (%s);\n", cw_sql_tables[i]->name,
		        cw_sql_tables[i]->columns);
}
