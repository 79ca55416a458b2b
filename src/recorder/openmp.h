/* What the program's environment needs for OpenMP to be traced. */
#pragma once

#include "recorder/recorder.h"

/* In the process that is about to become the program. */
void cw_openmp_prepare_launch(const struct cw_session *session);
