/* Whether an increment may change the processor's flags. */
#pragma once

#include "coverage/survey.h"

/* Whether what runs from that address on may read a flag that an increment sets. */
bool cw_flags_are_live(const struct cw_survey *survey, uint64_t address);
/* Whether these instructions surely do, before any jump. */
bool cw_flags_are_tested_first(const struct cw_instruction *first,
                               const struct cw_instruction *end);
