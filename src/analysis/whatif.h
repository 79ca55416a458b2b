/* The critical path of a run, and what shortening things would gain. */
#pragma once

#include "analysis/replay.h"

/* How many of the things that hold most of the critical path are each halved in turn. */
#define CW_MAX_CANDIDATES 40u

struct cw_whatif_change {
	const char *text; /* "REGEX=PERCENT" */
	size_t nr_matches;
	bool matches_functions; /* since it matches no span */
};

struct cw_whatif {
	const struct cw_trace *trace;
	uint64_t measured_ns, replayed_ns, predicted_ns;
	struct cw_critical_path path, predicted_path;
	CW_VEC(struct cw_whatif_change) changes;
	cw_share_vec candidates; /* with no changes: what halving each would save */
	cw_text_vec notes;       /* on links that the input lacks */
};

/* Free it even after a failure. The texts must outlive it. */
int cw_whatif_compute(struct cw_whatif *whatif, const struct cw_selection *selection,
                      const cw_text_vec *changes, struct cw_error *error);
void cw_whatif_free(struct cw_whatif *whatif);
