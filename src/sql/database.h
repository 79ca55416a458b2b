/* An SQLite connection in which each table is a virtual one that streams from the trace. */
#pragma once

#include <sqlite3.h>

#include "sql/table.h"

struct cw_database {
	sqlite3 *handle;
	struct cw_sql_source source;
	/* What the statements prepared so far read. */
	unsigned nr_scans;
	bool is_scanned[CW_NR_SQL_TABLES];
	uint64_t columns_read[CW_NR_SQL_TABLES];
};

/* The virtual tables go in the `schema`, main or temp. Close it even after a failure. */
int cw_database_open(struct cw_database *database, const struct cw_selection *selection,
                     const char *path, const char *schema, struct cw_error *error);
void cw_database_close(struct cw_database *database);
/* The format is sqlite3_mprintf()'s. */
int cw_database_run(struct cw_database *database, struct cw_error *error, const char *format, ...);
/* Stores a virtual table under its name in the other schema. Columns with no bit become NULL. */
int cw_database_store(struct cw_database *database, size_t table, uint64_t columns,
                      const char *from, const char *to, struct cw_error *error);
/* Explains SQLite's last failure. */
int cw_database_fail(const struct cw_database *database, struct cw_error *error);

extern const sqlite3_module cw_sql_module;
/* percentile() and REGEXP. Returns SQLite's code. */
int cw_sql_add_functions(sqlite3 *handle);
