/* Records a program whose profile is known, and checks what comes out. */
#pragma once

#include "base/compiler.h"

/* The hidden command by which `causeway` is that program itself. */
#define CW_SELFTEST_COMMAND "selftest-workload"

int cw_selftest_workload(const char *gpu_plugin);
/* Says in `verdict`, a new string, what was measured or what went wrong. */
bool cw_selftest(const char *sample_source, char **verdict);
