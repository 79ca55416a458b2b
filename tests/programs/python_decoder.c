/* The readers of line tables and strings, for python_decoder.py to call on its own objects. */
#include "unwind/python_stack.h"

uint32_t line_at(unsigned minor, const void *code, int offset);
void text_of(unsigned minor, const void *string, char *out);

static const void *view(struct cw_python_reader *reader, uint64_t address, size_t size)
{
	return (const void *)address;
}

uint32_t line_at(unsigned minor, const void *code, int offset)
{
	struct cw_python_reader reader = { .layout = cw_python_layout(minor), .view = view };
	struct cw_python_site site = { .lines = cw_python_word(code, reader.layout->code.lines),
		                       .offset = offset,
		                       .first_line = cw_python_int(
					       code, reader.layout->code.first_line) };

	return cw_python_line(&reader, &site);
}

void text_of(unsigned minor, const void *string, char *out)
{
	struct cw_python_reader reader = { .layout = cw_python_layout(minor), .view = view };

	cw_python_text(&reader, (uintptr_t)string, out);
}
