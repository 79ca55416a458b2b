/* PyTorch's operators, backward work, labels and steps, by its RecordFunction callbacks. */
#pragma once

#include "sources/python/tracer/tracer.h"

/* False if PyTorch is not loaded yet. What follows runs on any thread, and without the GIL. */
bool cw_torch_connect(void);
