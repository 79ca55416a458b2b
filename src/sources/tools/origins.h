/*
 * Remembers who made each call, for its work, which arrives later. Nothing says when a call's last
 * operation has come, so the oldest are forgotten to make room. Calls in a row that have one
 * origin share an entry: one thread that keeps its external ids needs one for any number.
 */
#pragma once

#include "sources/tools/contexts.h"

struct cw_origin {
	uint64_t thread;
	cw_context_set contexts;                /* that were active */
	uint64_t external_ids[CW_MAX_CONTEXTS]; /* only theirs are set */
};

void cw_origins_add(uint64_t correlation, const struct cw_origin *origin);
/* False if the call was never added, or has been forgotten. */
bool cw_origins_find(uint64_t correlation, struct cw_origin *origin);
