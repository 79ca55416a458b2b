/* Copies, fills, maps and migrations. */
#pragma once

#include "sources/opencl/calls.h"

extern const struct cw_cl_hook cw_cl_transfer_hooks[];
