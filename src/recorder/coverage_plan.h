/* Plans for `--coverage`, and the description of what they count. */
#pragma once

#include "recorder/plans.h"

extern const struct cw_planner cw_coverage_planner;

/* At the end of a run: notes what a user would not expect of its coverage. */
void cw_coverage_explain(struct cw_recorder *recorder);
