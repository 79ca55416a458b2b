/* Acts on the libraries that imports bring in. */
#pragma once

#include "sources/python/tracer/tracer.h"

/* Does nothing unless the settings need it. */
void cw_imports_watch(void);
