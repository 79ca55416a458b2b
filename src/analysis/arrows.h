/* The ends of the arrows from sends to receives, for a writer that goes through spans in order. */
#pragma once

#include "analysis/rows.h"
#include "trace/selection.h"

struct cw_arrow_end {
	uint64_t ns; /* the start of a send, or the end of a receive */
	uint64_t id; /* of the arrow; not 0 */
	uint32_t track;
};

struct cw_arrow_ends {
	CW_ROWS(struct cw_arrow_end) list; /* by track and time */
	size_t next;
};

struct cw_arrows {
	struct cw_arrow_ends tails, heads;
};

/* Free them even after a failure. */
int cw_arrows_find(struct cw_arrows *arrows, const struct cw_selection *selection,
                   struct cw_error *error);
/* The next arrow that has its end just there, or 0. Ask in the order of the list. */
uint64_t cw_arrows_take(struct cw_arrow_ends *ends, uint32_t track, uint64_t ns);
void cw_arrows_free(struct cw_arrows *arrows);
