/* SQLite's view of a table: a scan that holds the rows of one part of the trace at a time. */
#include "sql/database.h"

#define PART_BUDGET_BYTES (32u << 20)

struct virtual_table {
	sqlite3_vtab base;
	struct cw_database *database;
	size_t index;
};

struct cursor {
	sqlite3_vtab_cursor base;
	const struct cw_sql_table *table;
	struct cw_sql_rows rows;
	const uint8_t *at, *end;
	size_t next_part, nr_parts;
	int64_t row_id;
};

static int connect_table(sqlite3 *handle, void *database, int nr_words, const char *const *words,
                         sqlite3_vtab **out, char **message)
{
	size_t index = 0;

	while (index < CW_NR_SQL_TABLES && strcmp(cw_sql_tables[index]->name, words[2]) != 0)
		index++;
	if (index == CW_NR_SQL_TABLES)
		return SQLITE_ERROR;

	char *declaration = cw_format("CREATE TABLE t (%s)", cw_sql_tables[index]->columns);
	int code = sqlite3_declare_vtab(handle, declaration);

	free(declaration);
	if (!code) {
		struct virtual_table *table = cw_new(struct virtual_table);

		*table = (struct virtual_table){ .database = database, .index = index };
		*out = &table->base;
	}
	return code;
}

static int disconnect_table(sqlite3_vtab *table)
{
	free(table);
	return SQLITE_OK;
}

static int plan_scan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
	const struct virtual_table *table = (struct virtual_table *)base;

	table->database->nr_scans++;
	table->database->is_scanned[table->index] = true;
	table->database->columns_read[table->index] |= plan->colUsed;
	plan->idxNum = (int)(plan->colUsed & INT32_MAX);
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
	const struct virtual_table *table = (struct virtual_table *)base;
	struct cursor *cursor = cw_new(struct cursor);

	cursor->table = cw_sql_tables[table->index];
	cursor->rows = (struct cw_sql_rows){ cursor->table->sink, &table->database->source,
		                             .spool = { PART_BUDGET_BYTES } };
	*out = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	cw_spool_free(&((struct cursor *)base)->rows.spool);
	free(base);
	return SQLITE_OK;
}

/* Reads parts until one has a row. */
static int refill(struct cursor *cursor)
{
	struct cw_sql_rows *rows = &cursor->rows;
	struct cw_selection part = *rows->source->selection;
	struct cw_error error;

	cw_spool_clear(&rows->spool);
	while (!rows->spool.size && cursor->next_part < cursor->nr_parts) {
		part.parts.first = cursor->next_part++;
		part.parts.end = cursor->next_part;
		if (cursor->table->fill)
			cursor->table->fill(rows);
		else
			cw_selection_read(&part, &(struct cw_sink *){ &rows->sink }, 1);
	}
	if (cw_spool_map(&rows->spool, &cursor->at, &error)) {
		cursor->end = cursor->at;
		cursor->base.pVtab->zErrMsg = sqlite3_mprintf("%s", error.message);
		return SQLITE_ERROR;
	}
	cursor->end = rows->spool.size ? cursor->at + rows->spool.size : cursor->at;
	return SQLITE_OK;
}

static int start_scan(sqlite3_vtab_cursor *base, int columns, const char *plan, int nr_values,
                      sqlite3_value **values)
{
	struct cursor *cursor = (struct cursor *)base;
	const struct cw_trace *trace = cursor->rows.source->selection->trace;

	cursor->rows.wanted_columns = (uint64_t)columns;
	cursor->nr_parts = cursor->table->fill ? 1 : trace->input->nr_parts;
	cursor->next_part = 0;
	cursor->row_id = 1;
	return refill(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;

	cursor->row_id++;
	cursor->at += sizeof(uint64_t) + *(const uint64_t *)cursor->at;
	return cursor->at < cursor->end ? SQLITE_OK : refill(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return ((struct cursor *)base)->at == ((struct cursor *)base)->end;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct cursor *cursor = (struct cursor *)base;
	const void *row = cursor->at + sizeof(uint64_t);
	struct cw_cell cell = cursor->table->fill ? ((const struct cw_cell *)row)[column]
	                                          : cursor->table->cell(cursor->rows.source, row,
	                                                                (unsigned)column);

	if (cell.type == CW_CELL_INTEGER)
		sqlite3_result_int64(context, cell.integer);
	else if (cell.type == CW_CELL_REAL)
		sqlite3_result_double(context, cell.real);
	else if (cell.type != CW_CELL_NULL)
		sqlite3_result_text(context, cell.text, (int)cell.size,
		                    cell.type == CW_CELL_TEXT ? SQLITE_STATIC : SQLITE_TRANSIENT);
	return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
	*id = ((struct cursor *)base)->row_id;
	return SQLITE_OK;
}

const sqlite3_module cw_sql_module = {
	.xCreate = connect_table,
	.xConnect = connect_table,
	.xBestIndex = plan_scan,
	.xDisconnect = disconnect_table,
	.xDestroy = disconnect_table,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start_scan,
	.xNext = next_row,
	.xEof = is_at_end,
	.xColumn = give_column,
	.xRowid = give_row_id,
};
