#include "sources/device/parameters.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAX_SHOWN_WORDS 4u

uint64_t cw_parameter_value(const struct cw_parameter *parameter, const void *arguments)
{
	uint64_t value = 0;

	memcpy(&value, (const char *)arguments + parameter->offset,
	       CW_MIN(parameter->size, sizeof(value)));
	if (parameter->form == CW_PARAMETER_SIGNED && parameter->size == sizeof(int32_t))
		return (uint64_t)(int64_t)(int32_t)value;
	return value;
}

/* Structs passed by value, such as dim3, are mostly made of 32-bit numbers. */
static void print_words(char *out, const struct cw_gpu_argument *argument, size_t size)
{
	uint32_t word;

	*out++ = '{';
	for (size_t i = 0; i < CW_MIN(size / sizeof(word), MAX_SHOWN_WORDS); i++) {
		memcpy(&word, (const char *)argument->address + i * sizeof(word), sizeof(word));
		out += sprintf(out, "%s%" PRIu32, i ? ", " : "", word);
	}
	sprintf(out, "%s}", size / sizeof(word) > MAX_SHOWN_WORDS ? ", ..." : "");
}

void cw_parameters_visit(const struct cw_parameter *list, const void *arguments,
                         cw_gpu_argument_visitor *visit, void *data)
{
	char text[64];

	for (; arguments && list && list->name; list++) {
		struct cw_gpu_argument argument = { sizeof(argument), list->name, list->type, text,
			                            (const char *)arguments + list->offset };
		uint64_t value = cw_parameter_value(list, arguments);

		if (list->form == CW_PARAMETER_SIGNED)
			sprintf(text, "%" PRId64, (int64_t)value);
		else if (list->form == CW_PARAMETER_UNSIGNED)
			sprintf(text, "%" PRIu64, value);
		else if (list->form == CW_PARAMETER_POINTER)
			sprintf(text, "0x%" PRIx64, value);
		else if (list->form == CW_PARAMETER_REAL)
			sprintf(text, "%g",
			        list->size == sizeof(float) ? *(const float *)argument.address
			                                    : *(const double *)argument.address);
		else
			print_words(text, &argument, list->size);
		if (visit(&argument, data))
			return;
	}
}
