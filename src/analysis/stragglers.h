/* Splits collectives into waiting and transfer, and finds who was waited for. */
#pragma once

#include "analysis/collectives.h"
#include "analysis/idle.h"

/* `idle` must have its devices. */
void cw_idle_add_collectives(struct cw_idle *idle, const struct cw_activity *activity,
                             const struct cw_collectives *collectives);
