/* For the parts of `causeway doctor` that have files of their own. */
#pragma once

#include "base/compiler.h"

enum cw_doctor_state { CW_WORKS, CW_LIMITED, CW_ABSENT, CW_BROKEN };

struct cw_doctor;

/* One line. */
CW_PRINTF(4, 5)
void cw_doctor_tell(struct cw_doctor *doctor, enum cw_doctor_state state, const char *topic,
                    const char *format, ...);

void cw_doctor_openmp(struct cw_doctor *doctor);
void cw_doctor_mpi(struct cw_doctor *doctor);
