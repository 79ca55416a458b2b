/* causeway._native. The code is in the tracer, so that a process never has two copies of it. */
#include "sources/python/tracer/module.h"

CW_EXPORT PyObject *PyInit__native(void);

PyObject *PyInit__native(void)
{
	return cw_python_module();
}
