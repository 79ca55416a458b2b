/* SQL over a selection's events: `causeway query`, and the exports of its tables. */
#pragma once

#include "export/rows.h"
#include "trace/selection.h"

#define CW_SQL_LEAST_MEMORY_BYTES (16u << 20)

struct cw_sql_request {
	const char *text; /* one statement that only reads */
	enum cw_row_format format;
	uint64_t memory_bytes; /* for SQLite, which then spills to $TMPDIR; 0 for no limit */
};

int cw_sql_query(const struct cw_selection *selection, const struct cw_sql_request *request,
                 FILE *out, struct cw_error *error);
/* Writes every table to a new or empty file. */
int cw_sql_export_database(const struct cw_selection *selection, const char *path,
                           struct cw_error *error);
/* A `table` of NULL is the spans, or the samples of an input that has no spans. */
int cw_sql_export_csv(const struct cw_selection *selection, const char *table, FILE *out,
                      struct cw_error *error);
void cw_sql_print_schema(FILE *out);
