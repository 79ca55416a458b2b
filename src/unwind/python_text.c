/* CPython's strings and line tables. */
#include "unwind/python_stack.h"

#define MAX_TABLE_BYTES (16u << 20)

/* Up to 3.9: pairs of steps, in bytes and in lines, each to where a line starts. */
static int64_t line_in_lnotab(struct cw_cursor in, int64_t line, int64_t offset)
{
	for (; cw_cursor_left(&in) >= 2 && (offset -= in.at[0]) >= 0; in.at += 2)
		line += (int8_t)in.at[1];
	return line;
}

/* 3.10: pairs of a range's length and its step in lines; -128 for a range with no line. */
static int64_t line_in_ranges(struct cw_cursor in, int64_t line, int64_t offset)
{
	for (; cw_cursor_left(&in) >= 2 && offset >= 0; in.at += 2) {
		offset -= in.at[0];
		line += (int8_t)in.at[1] == INT8_MIN ? 0 : (int8_t)in.at[1];
	}
	return line;
}

/* Six bits to a byte, lowest first, with the sign in the lowest bit. */
static int64_t read_line_step(struct cw_cursor *in)
{
	uint64_t value = 0, byte = 64;

	for (unsigned shift = 0; byte & 64 && shift < 36; shift += 6) {
		byte = cw_read_fixed(in, 1);
		value |= (byte & 63) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: an entry's first byte, alone in having the top bit, holds its form and length. */
static int64_t line_in_locations(struct cw_cursor in, int64_t line, int64_t offset)
{
	enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14 };

	while (cw_cursor_left(&in) && offset >= 0) {
		unsigned first = *in.at++, form = first >> 3 & 15;

		if (!(first & 128))
			continue;
		offset -= 2 * (int64_t)((first & 7) + 1);
		if (form == NO_COLUMNS || form == LONG)
			line += read_line_step(&in);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
	}
	return line;
}

uint32_t cw_python_line(struct cw_python_reader *reader, const struct cw_python_site *site)
{
	const void *head = reader->view(reader, site->lines, CW_PYTHON_BYTES_DATA);
	uint64_t size = head ? cw_python_word(head, CW_PYTHON_OBJECT_SIZE) : 0;
	const void *table = size && size <= MAX_TABLE_BYTES
	                            ? reader->view(reader, site->lines + CW_PYTHON_BYTES_DATA, size)
	                            : NULL;
	struct cw_cursor in = cw_cursor_of(table, table ? size : 0);
	unsigned minor = reader->layout->minor;
	int64_t line = minor == 9    ? line_in_lnotab(in, site->first_line, site->offset)
	               : minor == 10 ? line_in_ranges(in, site->first_line, site->offset)
	                             : line_in_locations(in, site->first_line, site->offset);

	return (uint32_t)CW_MAX(line, 0);
}

static char *put_utf8(char *out, uint32_t point)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	/* Python holds a path's undecodable bytes as U+DC80 to U+DCFF. */
	unsigned more = point >> 7 == 0xdc80 >> 7
	                        ? 0
	                        : (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*out++ = (char)(leads[more] | point >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (point >> 6 * more & 63));
	return out;
}

char *cw_python_text(struct cw_python_reader *reader, uint64_t string, char *out)
{
	const struct cw_python_layout *layout = reader->layout;
	const void *head = reader->view(reader, string, layout->text.ascii);
	int32_t state = head ? cw_python_int(head, CW_PYTHON_TEXT_STATE) : 0;
	bool is_compact = state & CW_PYTHON_TEXT_IS_COMPACT;
	size_t width = CW_MIN(state >> 2 & 7, 4);
	size_t length =
		head ? CW_MIN(cw_python_word(head, CW_PYTHON_OBJECT_SIZE), CW_PYTHON_MAX_TEXT_BYTES)
		     : 0;
	uint64_t start =
		string + (is_compact && state & CW_PYTHON_TEXT_IS_ASCII ? layout->text.ascii
	                                                                : layout->text.wide);
	const char *end = out + CW_PYTHON_MAX_TEXT_BYTES - 4;

	/* An instance of a subclass has a pointer in the place of its characters. */
	if (!is_compact)
		start = (head = reader->view(reader, start, sizeof(start)))
		                ? cw_python_word(head, 0)
		                : 0;

	const void *characters =
		length && width ? reader->view(reader, start, length * width) : NULL;
	struct cw_cursor in = cw_cursor_of(characters, characters ? length * width : 0);

	while (cw_cursor_left(&in) && out <= end)
		out = put_utf8(out, (uint32_t)cw_read_fixed(&in, width) & 0x1fffff);
	*out = 0;
	return out;
}
