#include "outputs/table.h"

#include "base/text.h"

void cw_text_table_add(struct cw_text_table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = cw_vformat(format, arguments);
	va_end(arguments);
	cw_vec_push(
		&table->cells,
		cw_text_printable(text, table->max_cell_width ? table->max_cell_width : SIZE_MAX));
	free(text);
}

static size_t width_of(const struct cw_text_table *table, const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += ((*text & 0xc0) != 0x80) +
		         (table->style == CW_TABLE_MARKDOWN && *text == '|');
	return width;
}

static void repeat(FILE *out, char character, size_t count)
{
	while (count--)
		putc(character, out);
}

static void print_csv_cell(const struct cw_text_table *table, const char *text, FILE *out)
{
	bool is_quoted = strchr(text, '"') || strstr(text, table->separator);

	repeat(out, '"', is_quoted);
	for (; *text; text++)
		repeat(out, *text, *text == '"' ? 2 : 1);
	repeat(out, '"', is_quoted);
	fputs(table->separator, out);
}

static void print_cell(const struct cw_text_table *table, const char *text, size_t before,
                       size_t after, FILE *out)
{
	putc('|', out);
	repeat(out, ' ', before + 1);
	for (; *text; text++) {
		repeat(out, '\\', table->style == CW_TABLE_MARKDOWN && *text == '|');
		putc(*text, out);
	}
	repeat(out, ' ', after + 1);
}

static void print_row(const struct cw_text_table *table, size_t row, const size_t *widths,
                      FILE *out)
{
	for (size_t column = 0; column < table->nr_columns; column++) {
		const char *text = table->cells.items[row * table->nr_columns + column];
		size_t spare = widths[column] - width_of(table, text);
		size_t before = !row ? spare / 2 : table->right_aligned >> column & 1 ? spare : 0;

		if (table->style == CW_TABLE_CSV)
			print_csv_cell(table, text, out);
		else
			print_cell(table, text, before, spare - before, out);
	}
	fputs(table->style == CW_TABLE_CSV ? "\n" : "|\n", out);
}

static void print_rule(const size_t *widths, size_t count, FILE *out)
{
	for (size_t column = 0; column < count; column++) {
		putc('|', out);
		repeat(out, '-', widths[column] + 2);
	}
	fputs("|\n", out);
}

void cw_text_table_print(struct cw_text_table *table, FILE *out)
{
	size_t *widths = cw_alloc(table->nr_columns, sizeof(*widths)),
	       whole = 3 * (table->nr_columns - 1);
	bool is_ruled = table->style == CW_TABLE_RULED;

	for (size_t i = 0; i < table->cells.count; i++)
		widths[i % table->nr_columns] = CW_MAX(widths[i % table->nr_columns],
		                                       width_of(table, table->cells.items[i]));
	for (size_t column = 0; column < table->nr_columns; column++)
		whole += widths[column];
	if (is_ruled && table->title) {
		size_t spare = cw_excess(whole, strlen(table->title));

		print_rule(&whole, 1, out);
		print_cell(table, table->title, spare / 2, spare - spare / 2, out);
		fputs("|\n", out);
	}
	if (is_ruled)
		print_rule(&whole, 1, out);
	for (size_t row = 0; row * table->nr_columns < table->cells.count; row++) {
		print_row(table, row, widths, out);
		if (!row && table->style != CW_TABLE_CSV)
			print_rule(widths, table->nr_columns, out);
	}
	if (is_ruled)
		print_rule(&whole, 1, out);
	free(widths);
	cw_text_vec_free(&table->cells);
}
