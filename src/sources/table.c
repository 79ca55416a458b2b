/* The sources built into the runtime that need its hooks. */
#include "runtime/source.h"

#include <stddef.h>

#include "sources/python/python.h"
#include "sources/sampler/sampler.h"

const struct cw_source *const cw_sources[] = { &cw_sampler_source, &cw_python_source, NULL };
