/* Which functions are traced. */
#pragma once

#include "sources/python/tracer/tracer.h"

enum cw_verdict {
	CW_VERDICT_TRACE,
	CW_VERDICT_SKIP,
	CW_VERDICT_INTERNAL, /* skip it, and the C functions that it calls */
	CW_VERDICT_MUTE,     /* skip it, and all that it calls */
};

enum cw_verdict cw_filter_judge(const char *function, const char *module);

/* False, with a ValueError, for a bad pattern. */
bool cw_filter_add(enum cw_python_pattern_list list, const char *text);
/* Replaces the list with a Python list of strings; or, with an exception, leaves it. */
bool cw_filter_set(enum cw_python_pattern_list list, PyObject *texts);
PyObject *cw_filter_get(enum cw_python_pattern_list list);
