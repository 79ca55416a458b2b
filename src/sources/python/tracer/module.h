/* The functions behind the Python package. python/causeway/_native.pyi has their types. */
#pragma once

#include <Python.h>

#include "base/compiler.h"

CW_EXPORT PyObject *cw_python_module(void);
