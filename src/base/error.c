#include "base/error.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

void cw_error_set(struct cw_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
}

int cw_fail_errno(struct cw_error *error, const char *format, ...)
{
	int code = errno ? errno : EIO;
	va_list arguments;

	va_start(arguments, format);
	char *what = cw_vformat(format, arguments);
	va_end(arguments);
	cw_error_set(error, "%s: %s", what, strerror(code));
	free(what);
	return -code;
}

void cw_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *raw = cw_vformat(format, arguments);
	va_end(arguments);

	char *line = cw_text_printable(raw, SIZE_MAX);

	fprintf(stderr, CW_MESSAGE_PREFIX "%s\n", line);
	free(line);
	free(raw);
}
