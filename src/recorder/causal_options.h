/* What `causeway causal` was asked to do, and what its earlier runs have found. */
#pragma once

#include "recorder/symbolizer.h"

enum cw_causal_scope {
	CW_OUT_OF_SCOPE,
	CW_OF_SYSTEM, /* in scope only if nothing of the program's own is */
	CW_IN_SCOPE,
	CW_CHOSEN, /* by name */
};

enum cw_point_use { CW_COUNTS_VISITS = 1, CW_COUNTS_LATENCY = 2 };

struct cw_earlier_address {
	uint64_t address;
	size_t first_place, nr_places; /* innermost first */
};

struct cw_earlier_candidate {
	const char *name;
	uint64_t samples;
};

struct cw_earlier_experiment {
	const char *candidate; /* or NULL */
	uint32_t speedup, round;
	double period_ns; /* of its first progress point, or 0 */
};

struct cw_causal_history {
	CW_VEC(struct cw_code_place) places;
	CW_VEC(struct cw_earlier_address) addresses;
	CW_VEC(struct cw_earlier_candidate) candidates;
	CW_VEC(struct cw_earlier_experiment) experiments;
	uint64_t nr_samples;
};

struct cw_causal_options {
	bool by_line, end_to_end;
	uint64_t seed;
	cw_u32_vec speedups; /* distinct, and without 0 */
	enum cw_causal_scope (*scope_of)(void *context, const struct cw_code_place *place);
	/* Bits of enum cw_point_use for a span with that name. NULL if no span is a point. */
	unsigned (*use_of_span)(void *context, const char *name);
	void *context;
	struct cw_causal_history history;
};
