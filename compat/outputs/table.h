/* Tables of text, with bars and rules, or as CSV or Markdown. */
#pragma once

#include <stdio.h>

#include "base/vec.h"

enum cw_table_style { CW_TABLE_RULED, CW_TABLE_MARKDOWN, CW_TABLE_CSV };

/* The first row has the headings. */
struct cw_text_table {
	size_t nr_columns;
	uint32_t right_aligned; /* a bit for each column */
	const char *title;      /* may be NULL */
	enum cw_table_style style;
	const char *separator; /* of CSV */
	size_t max_cell_width; /* 0 for any */
	cw_text_vec cells;
};

CW_PRINTF(2, 3) void cw_text_table_add(struct cw_text_table *table, const char *format, ...);
/* Also empties it. */
void cw_text_table_print(struct cw_text_table *table, FILE *out);
