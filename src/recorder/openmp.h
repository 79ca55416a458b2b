/* What the program's environment needs for OpenMP to be traced. */
#pragma once

#include "recorder/recorder.h"

/* The path of LLVM's runtime, as a new string; or NULL. */
char *cw_openmp_find_libomp(void);
/* In the process that is about to become the program. */
void cw_openmp_prepare_launch(const struct cw_session *session);
