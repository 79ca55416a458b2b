/* Records a program whose profile is known, and checks what comes out. */
#pragma once

#include "base/compiler.h"

/* The hidden command by which `causeway` is that program itself. */
#define CW_SELFTEST_COMMAND "selftest-workload"

/* With the name of a GPU's source it launches kernels; with NULL it keeps a CPU busy. */
int cw_selftest_workload(const char *gpu_source);
/* Both say in `verdict`, a new string, what was measured or what went wrong. */
bool cw_selftest_sampling(const char *sample_source, char **verdict);
bool cw_selftest_gpu(const char *gpu_source, char **verdict);
