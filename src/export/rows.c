#include "export/rows.h"

#include <math.h>

#include "base/text.h"

#define MAX_HELD_CELLS 20000u
#define MAX_HELD_BYTES (4u << 20)
/* A longer text pushes the rest of its own row aside. */
#define MAX_COLUMN_WIDTH 60u

static void append_integer(cw_buf *out, int64_t value)
{
	uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
	char digits[24], *end = digits + sizeof(digits), *at = end;

	do
		*--at = (char)('0' + rest % 10);
	while (rest /= 10);
	if (value < 0)
		*--at = '-';
	cw_buf_append(out, at, (size_t)(end - at));
}

static void append_printable(cw_buf *out, const char *text, size_t size)
{
	size_t plain = 0;

	while (plain < size && text[plain] >= ' ' && text[plain] <= '~')
		plain++;
	cw_buf_append(out, text, plain);
	for (size_t at = plain; at < size;) {
		char *piece = cw_strndup(text + at, size - at);
		char *printable = *piece ? cw_text_printable(piece, SIZE_MAX) : cw_strdup("\\x00");

		cw_buf_append(out, printable, strlen(printable));
		at += *piece ? strlen(piece) : 1;
		free(printable);
		free(piece);
	}
}

static void append_cell(cw_buf *out, const struct cw_cell *cell)
{
	if (cell->type == CW_CELL_INTEGER) {
		append_integer(out, cell->integer);
	} else if (cell->type == CW_CELL_REAL) {
		struct cw_short_text real = cw_text_real(cell->real);

		cw_buf_append(out, real.text, strlen(real.text));
	} else if (cell->type != CW_CELL_NULL) {
		append_printable(out, cell->text, cell->size);
	}
}

/* A spreadsheet runs a cell that starts like this, even in quotes, but not after an apostrophe. */
static bool looks_like_formula(const cw_buf *text)
{
	cw_vec_each(at, text)
		if (*at != ' ')
			return strchr("=+-@", *at);
	return false;
}

/* In TSV too, a spreadsheet takes off the quotes with which a cell starts. */
static void append_field(struct cw_row_printer *printer, const struct cw_cell *cell)
{
	cw_buf *line = &printer->line, *text = &printer->field;

	if (cell->type < CW_CELL_TEXT) {
		append_cell(line, cell);
		return;
	}
	text->count = 0;
	append_cell(text, cell);

	bool is_quoted = printer->format == CW_ROWS_CSV || (text->count && *text->items == '"');

	cw_buf_append(line, "\"", is_quoted);
	cw_buf_append(line, "'", looks_like_formula(text));
	cw_vec_each(at, text) {
		cw_vec_push(line, *at);
		if (is_quoted && *at == '"')
			cw_vec_push(line, '"');
	}
	cw_buf_append(line, "\"", is_quoted);
}

static void print_separated(struct cw_row_printer *printer, const struct cw_cell *cells)
{
	printer->line.count = 0;
	for (size_t i = 0; i < printer->names.count; i++) {
		if (i)
			cw_vec_push(&printer->line, printer->format == CW_ROWS_CSV ? ',' : '\t');
		append_field(printer, &cells[i]);
	}
	cw_vec_push(&printer->line, '\n');
	fwrite(printer->line.items, 1, printer->line.count, printer->out);
}

static void print_object(struct cw_row_printer *printer, const struct cw_cell *cells)
{
	cw_json_open(&printer->json, NULL, '{');
	for (size_t i = 0; i < printer->names.count; i++) {
		const char *key = printer->names.items[i];

		if (cells[i].type == CW_CELL_INTEGER)
			cw_json_int(&printer->json, key, cells[i].integer);
		else if (cells[i].type < CW_CELL_TEXT)
			cw_json_real(&printer->json, key, cells[i].type ? cells[i].real : NAN);
		else
			cw_json_bytes(&printer->json, key, cells[i].text, cells[i].size);
	}
	cw_json_close(&printer->json, '}');
}

static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static void print_held(struct cw_row_printer *printer)
{
	for (size_t i = 0, place = 0; i < printer->held.count; i++) {
		const struct cw_row_column *column = &printer->columns.items[place++];
		int padding = (int)cw_excess(column->width, width_of(printer->held.items[i]));
		bool is_last = place == printer->names.count;

		place = is_last ? 0 : place;
		fprintf(printer->out, "%*s%s%*s", column->has_text ? 0 : padding, "",
		        printer->held.items[i], is_last ? 1 : 2 + (column->has_text ? padding : 0),
		        is_last ? "\n" : "");
	}
	cw_text_vec_free(&printer->held);
	printer->held_bytes = 0;
}

static void hold(struct cw_row_printer *printer, const struct cw_cell *cells, bool is_heading)
{
	for (size_t i = 0; i < printer->names.count; i++) {
		struct cw_row_column *column = cw_vec_at(&printer->columns, i);

		printer->line.count = 0;
		append_cell(&printer->line, &cells[i]);
		cw_vec_push(&printer->held, cw_strdup(cw_buf_terminate(&printer->line)));
		printer->held_bytes += printer->line.count;

		size_t width = width_of(*cw_vec_last(&printer->held));

		column->width = CW_MAX(column->width, CW_MIN(width, MAX_COLUMN_WIDTH));
		column->has_text |= !is_heading && cells[i].type >= CW_CELL_TEXT;
	}
	if (printer->held.count >= MAX_HELD_CELLS || printer->held_bytes >= MAX_HELD_BYTES)
		print_held(printer);
}

static void begin(struct cw_row_printer *printer)
{
	struct cw_cell *heading = cw_alloc(printer->names.count, sizeof(*heading));

	for (size_t i = 0; i < printer->names.count; i++)
		heading[i] =
			(struct cw_cell){ CW_CELL_TEXT, (uint32_t)strlen(printer->names.items[i]),
			                  .text = printer->names.items[i] };
	printer->has_begun = true;
	printer->json = (struct cw_json){ printer->out, .break_depth = 1 };
	if (printer->format == CW_ROWS_JSON)
		cw_json_open(&printer->json, NULL, '[');
	else if (printer->format == CW_ROWS_TABLE)
		hold(printer, heading, true);
	else
		print_separated(printer, heading);
	free(heading);
}

void cw_rows_print(struct cw_row_printer *printer, const struct cw_cell *cells)
{
	if (!printer->has_begun)
		begin(printer);
	if (printer->format == CW_ROWS_JSON)
		print_object(printer, cells);
	else if (printer->format == CW_ROWS_TABLE)
		hold(printer, cells, false);
	else
		print_separated(printer, cells);
}

void cw_rows_finish(struct cw_row_printer *printer)
{
	if (!printer->has_begun)
		begin(printer);
	if (printer->format == CW_ROWS_JSON)
		cw_json_close(&printer->json, ']');
	print_held(printer);
	cw_text_vec_free(&printer->names);
	cw_vec_free(&printer->line);
	cw_vec_free(&printer->field);
	cw_vec_free(&printer->columns);
}
