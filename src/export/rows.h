/* Prints rows of cells as they come. No text can act as an escape or a formula. */
#pragma once

#include "base/buf.h"
#include "export/json.h"

enum cw_row_format { CW_ROWS_TABLE, CW_ROWS_CSV, CW_ROWS_TSV, CW_ROWS_JSON };

enum cw_cell_type {
	CW_CELL_NULL,
	CW_CELL_INTEGER,
	CW_CELL_REAL,
	CW_CELL_TEXT,
	CW_CELL_PASSING_TEXT, /* which the next cell or row may overwrite */
};

struct cw_cell {
	enum cw_cell_type type;
	uint32_t size; /* of a text */
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

struct cw_row_column {
	size_t width;
	bool has_text; /* else it is aligned to the right */
};

/* Set the first three, and leave the rest zero. It takes over the names. */
struct cw_row_printer {
	FILE *out;
	enum cw_row_format format;
	cw_text_vec names;

	bool has_begun;
	struct cw_json json;
	cw_buf line, field;
	/* A table holds its first rows back, to fit its columns to them. */
	cw_text_vec held;
	size_t held_bytes;
	CW_VEC(struct cw_row_column) columns;
};

/* A cell for each name. */
void cw_rows_print(struct cw_row_printer *printer, const struct cw_cell *cells);
/* Also frees it. */
void cw_rows_finish(struct cw_row_printer *printer);
