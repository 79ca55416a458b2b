/* A profile's totals as bytes, for another member of a team. Ids are the same for all members. */
#pragma once

#include "analysis/profile.h"

void cw_profile_encode(const struct cw_profile *profile, cw_buf *out);
/* It is only fit to be merged into another: it cannot look up its totals by name. */
struct cw_profile cw_profile_decode(struct cw_cursor *in);
