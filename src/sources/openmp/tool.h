/* Becoming a runtime's OMPT tool. It takes only one, and the program's own comes first. */
#pragma once

#include "sources/openmp/ompt.h"

CW_EXPORT struct cw_ompt_tool *ompt_start_tool(unsigned version, const char *runtime);

bool cw_ompt_may_have_rival(void);
