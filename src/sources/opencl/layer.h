/* The back end is a layer of the OpenCL loader, which finds it through OPENCL_LAYERS. */
#pragma once

#include <stdbool.h>

bool cw_cl_layer_is_installed(void);
