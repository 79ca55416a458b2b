/* Whether an increment may change the processor's flags. */
#pragma once

#include "coverage/survey.h"

/* Both take instructions that follow one another, up to `end`. */

/* Whether what runs from the first on may read a flag that an increment sets. */
bool cw_flags_are_live(const struct cw_survey *survey, const struct cw_instruction *first,
                       const struct cw_instruction *end);
/* Whether they surely do, before any jump. */
bool cw_flags_are_tested_first(const struct cw_instruction *first,
                               const struct cw_instruction *end);
