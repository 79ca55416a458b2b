/* The order in which spans nest: by track and start, with the outer one first. */
#pragma once

#include "base/compiler.h"

struct cw_span_place {
	uint64_t start_ns, end_ns;
	uint32_t track;
	uint32_t depth; /* orders spans whose times are equal, from the outside in */
};

/* For rows that begin with their place. */
static inline int cw_compare_span_places(const void *left, const void *right)
{
	const struct cw_span_place *a = left, *b = right;

	if (a->track != b->track)
		return CW_ORDER(a->track, b->track);
	if (a->start_ns != b->start_ns)
		return CW_ORDER(a->start_ns, b->start_ns);
	return a->end_ns != b->end_ns ? CW_ORDER(b->end_ns, a->end_ns)
	                              : CW_ORDER(a->depth, b->depth);
}
