/* What a call's span is named, and annotated with. None of the program's code runs for it. */
#pragma once

#include "sources/python/tracer/code.h"

/* The name's id. With a frame, it shows the arguments. */
uint32_t cw_label(PyObject *code, const struct cw_code *known, const void *frame);
/* For the call that has just been entered. */
void cw_annotate(const struct cw_code *known, const void *frame);
