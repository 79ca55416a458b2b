/* Describes a struct of a call's arguments, so that they can be visited by name. */
#pragma once

#include "base/compiler.h"
#include "causeway/gpu.h"

enum cw_parameter_form {
	CW_PARAMETER_BYTES,
	CW_PARAMETER_SIGNED,
	CW_PARAMETER_UNSIGNED,
	CW_PARAMETER_POINTER,
	CW_PARAMETER_REAL,
};

/* A list ends with a NULL name. */
struct cw_parameter {
	const char *name, *type;
	uint16_t offset, size;
	uint8_t form;
};

/* The numbers are the compiler's classes of types: integer, pointer and floating point. */
#define CW_PARAMETER_FORM(value)                                                           \
	(__builtin_classify_type(value) == 1   ? _Generic(value, int                       \
                                                        : CW_PARAMETER_SIGNED, long      \
                                                        : CW_PARAMETER_SIGNED, long long \
                                                        : CW_PARAMETER_SIGNED, default   \
                                                        : CW_PARAMETER_UNSIGNED)         \
	 : __builtin_classify_type(value) == 5 ? CW_PARAMETER_POINTER                      \
	 : __builtin_classify_type(value) == 8 ? CW_PARAMETER_REAL                         \
	                                       : CW_PARAMETER_BYTES)

#define CW_PARAMETER(arguments, type, field)                         \
	{                                                            \
#field, type, offsetof(arguments, field),            \
			sizeof(__typeof__(((arguments *)0)->field)), \
			CW_PARAMETER_FORM(((arguments *)0)->field)   \
	}

/* Pointers are printed and never followed: the program may have passed a bad one. */
CW_EXPORT void cw_parameters_visit(const struct cw_parameter *list, const void *arguments,
                                   cw_gpu_argument_visitor *visit, void *data);
/* The value of one that is an integer or a pointer. */
CW_EXPORT uint64_t cw_parameter_value(const struct cw_parameter *parameter, const void *arguments);
