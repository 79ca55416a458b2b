/* Python's calls of functions and methods that are written in C. Other callables are ignored. */
#pragma once

#include "sources/python/tracer/tracer.h"

void cw_c_call_enter(PyObject *callable);
void cw_c_call_leave(PyObject *callable);
