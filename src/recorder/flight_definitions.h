/* Which definitions a flight recorder can do without. */
#pragma once

#include "base/buf.h"

/* Removes the entries that later ones replace, and those of tasks that ended before that segment.
 */
void cw_flight_prune_definitions(cw_buf *entries, uint32_t first_segment);
