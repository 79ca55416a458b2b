/* Config files of rocprof-sys, as text, JSON or XML. */
#pragma once

#include "base/error.h"

/* Recognises the form by the content. */
int cw_compat_read_config(const char *path, struct cw_error *error);
