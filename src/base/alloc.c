#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

int cw_out_of_memory_status = 2;

void cw_out_of_memory(void)
{
	fputs(CW_MESSAGE_PREFIX "out of memory\n", stderr);
	_exit(cw_out_of_memory_status);
}

static void *checked(void *memory)
{
	if (!memory)
		cw_out_of_memory();
	return memory;
}

void *cw_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *cw_realloc(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ? count : 1, size));
}

char *cw_strdup(const char *text)
{
	return checked(strdup(text));
}

char *cw_strndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *cw_vformat(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		cw_out_of_memory();
	return text;
}

char *cw_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = cw_vformat(format, arguments);
	va_end(arguments);
	return text;
}
