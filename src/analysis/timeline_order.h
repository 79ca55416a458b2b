/* A selection's GPU operations in order of their starts, each with the text that comes before it.
 */
#pragma once

#include "analysis/timeline_text.h"
#include "base/reorder.h"
#include "base/sorter.h"

struct cw_timeline_operation {
	/* A barrier that has dependencies starts at its end, so as not to hide what it waits for.
	 */
	uint64_t start_ns, end_ns;
	uint64_t bytes;
	uint64_t link; /* in a log, where its text begins; otherwise its correlation */
	uint32_t track, name : 31, is_pageable : 1;
	/* As in a log; otherwise its place among all operations, and among those of its queue. */
	uint32_t line, number;
};

struct cw_timeline_order {
	const struct cw_selection *selection;
	uint8_t *treatments; /* by name */
	/* A log is nearly in order and cheap to read again, so most need no sorter. */
	struct cw_reorder reorder;
	struct cw_sorter *sorter;
	struct cw_timeline_text text;
	uint64_t count;
};

struct cw_order_request {
	bool with_text, without_barriers;
};

typedef void cw_operation_visitor(void *context, const struct cw_timeline_operation *operation,
                                  struct cw_text_block text);

/* Free it even after a failure. */
int cw_timeline_order_make(struct cw_timeline_order *order, const struct cw_selection *selection,
                           struct cw_order_request request, struct cw_error *error);
/* May be called again. Gives the text that no operation follows. */
int cw_timeline_order_visit(const struct cw_timeline_order *order, cw_operation_visitor *visit,
                            void *context, struct cw_text_block *last_text, struct cw_error *error);
void cw_timeline_order_free(struct cw_timeline_order *order);
