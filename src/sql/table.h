/* A table: its columns, and how its rows come from a trace. docs/sql.md describes each. */
#pragma once

#include "analysis/callers.h"
#include "base/spool.h"
#include "export/rows.h"
#include "trace/selection.h"

/* What the tables of one database share. Texts in cells last as long as it does. */
struct cw_sql_source {
	const struct cw_selection *selection;
	struct cw_callers callers;
	struct cw_intern texts;
	struct cw_map text_ids; /* by the address of the original */
	cw_buf scratch;         /* holds the last cell that is a CW_CELL_PASSING_TEXT */
};

/* The rows of one part of a table. Each is its size, in 8 bytes, and then what `cell` reads. */
struct cw_sql_rows {
	struct cw_sink sink;
	struct cw_sql_source *source;
	uint64_t wanted_columns; /* a bit for each */
	struct cw_spool spool;
};

struct cw_sql_table {
	const char *name;
	const char *columns; /* as in CREATE TABLE: "NAME TYPE, NAME TYPE" */
	/* Either a sink that adds rows, to read the trace's parts one by one... */
	struct cw_sink sink;
	struct cw_cell (*cell)(struct cw_sql_source *source, const void *row, unsigned column);
	/* ...or this, which adds all rows at once, each an array of cells. */
	void (*fill)(struct cw_sql_rows *rows);
};

extern const struct cw_sql_table cw_sql_spans, cw_sql_samples, cw_sql_counters, cw_sql_points,
	cw_sql_frames, cw_sql_tracks, cw_sql_processes, cw_sql_devices, cw_sql_run, cw_sql_problems,
	cw_sql_covered_functions, cw_sql_covered_lines, cw_sql_experiments, cw_sql_causal;

#define CW_NR_SQL_TABLES 14
extern const struct cw_sql_table *const cw_sql_tables[CW_NR_SQL_TABLES];

/* `tail` may be NULL. */
void cw_sql_add_row(struct cw_sql_rows *rows, const void *row, size_t size, const void *tail,
                    size_t tail_size);

#define cw_sql_add_cells(rows, ...)                                    \
	do {                                                           \
		const struct cw_cell cells_[] = { __VA_ARGS__ };       \
		cw_sql_add_row(rows, cells_, sizeof(cells_), NULL, 0); \
	} while (0)

/* Valid UTF-8, which SQLite's clients insist on. NULL for "". The text must outlast the source. */
struct cw_cell cw_sql_text(struct cw_sql_source *source, const char *text);
/* The same for a text that need not last. */
struct cw_cell cw_sql_text_copy(struct cw_sql_source *source, const char *text);
void cw_sql_source_free(struct cw_sql_source *source);

static inline struct cw_cell cw_sql_integer(uint64_t value)
{
	return (struct cw_cell){ CW_CELL_INTEGER, .integer = (int64_t)value };
}

static inline struct cw_cell cw_sql_real(double value)
{
	return (struct cw_cell){ CW_CELL_REAL, .real = value };
}

/* NULL unless it is known. */
static inline struct cw_cell cw_sql_integer_if(bool is_known, uint64_t value)
{
	return is_known ? cw_sql_integer(value) : (struct cw_cell){ 0 };
}

static inline struct cw_cell cw_sql_nonzero(uint64_t value)
{
	return cw_sql_integer_if(value, value);
}

static inline struct cw_cell cw_sql_nonnegative(int64_t value)
{
	return cw_sql_integer_if(value >= 0, (uint64_t)value);
}

/* The columns that say where an event happened, with which a table ends. */
#define CW_SQL_PLACE_COLUMNS "track INTEGER, pid INTEGER, tid INTEGER, rank INTEGER"
#define CW_SQL_DEVICE_PLACE_COLUMNS CW_SQL_PLACE_COLUMNS ", device INTEGER, queue INTEGER"
/* `column` counts among those. */
struct cw_cell cw_sql_place(const struct cw_trace *trace, uint32_t track, unsigned column);
