/* The files in causal/. */
#pragma once

#include <stdbool.h>

/* A new string, such as that of causal/experiments.json. */
char *cw_experiments_path(const char *extension);
/* From the recording beside them. Returns false, and has said why, if any could not be written. */
bool cw_write_experiments(void);
