/* Asks a GPU plug-in about its own state, or has it run a few kernels. */
#pragma once

#include "format/backend_check.h"
#include "format/plugins.h"

/* A vendor's library may crash or hang, so this happens in a child. `text` gets one line. */
enum cw_backend_state cw_gpu_check(enum cw_plugin_id plugin, char *text, size_t capacity);
/* In this process. Returns NULL, or why it could not. */
const char *cw_gpu_exercise(const char *source, unsigned nr_kernels);
