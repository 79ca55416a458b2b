/* A selection's spans in order, each on a lane in which it nests properly. */
#pragma once

#include "trace/selection.h"

/*
 * Spans come by track, then by start, a parent before its children. Lane 0 is the track itself.
 * A span goes to a further lane if it overlaps another without being inside it, or would nest
 * deeper than `max_depth`. Only a thread's spans and Python calls nest.
 */
struct cw_span_visitor {
	uint32_t max_depth;
	void (*begin)(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane);
	/* In the order that a stack per lane would give. May be NULL. */
	void (*end)(struct cw_span_visitor *visitor, uint32_t track, uint32_t lane, uint64_t ns);
};

int cw_visit_spans_in_order(const struct cw_selection *selection, struct cw_span_visitor *visitor,
                            struct cw_error *error);
