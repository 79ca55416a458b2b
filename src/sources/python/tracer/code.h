/* What is decided once for each code object, and kept with it. */
#pragma once

#include "sources/python/tracer/filter.h"

struct cw_code {
	/* The options' version if a call needs nothing but a span of that name; else 0. */
	uint32_t plain_version;
	uint32_t name;    /* 0 if the label has the arguments */
	uint32_t version; /* of the options that it was judged by */
	enum cw_verdict verdict;
	int flags, first_line, nr_arguments, nr_locals, stack_size;
	char *qualified_name, *file;
};

extern Py_ssize_t cw_code_index __attribute__((visibility("hidden")));

/* False if code objects have no room left for us. */
bool cw_code_setup(void);
void cw_code_forget(void);

/* NULL if the code is new to us. */
CW_INLINE struct cw_code *cw_code_find(PyObject *code)
{
	const struct {
		Py_ssize_t count;
		struct cw_code *items[];
	} *extras = (const void *)cw_python_word(code, cw_tracer.layout->code.extra);

	return extras && cw_code_index < extras->count ? extras->items[cw_code_index] : NULL;
}

/* As judged by the present options. NULL if memory has run out. */
const struct cw_code *cw_code_judged(PyObject *code);

/*
 * Before 3.11 a code object lacks its qualified name, which only the code around it has. So that
 * must be seen, even while no call is traced.
 */
bool cw_code_needs_hook(void);
void cw_code_learn_names(PyObject *code, PyObject *qualified_name);
