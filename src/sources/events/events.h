/* --events: totals for each region, and samples on events other than time. */
#pragma once

#include "runtime/source.h"

extern const struct cw_source cw_events_source;

/* Just after a region has begun, and just before it ends. */
void cw_events_region_begins(void);
void cw_events_region_ends(void);
