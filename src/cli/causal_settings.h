/* The options of `causeway causal`, as they are given. */
#pragma once

#include "base/vec.h"

enum cw_causal_patterns {
	CW_ONLY_FUNCTIONS,
	CW_EXCLUDED_FUNCTIONS,
	CW_ONLY_BINARIES,
	CW_EXCLUDED_BINARIES,
	CW_ONLY_SOURCES,
	CW_EXCLUDED_SOURCES,
	CW_PROGRESS_SPANS,
	CW_LATENCY_SPANS,
	CW_NR_CAUSAL_PATTERNS,
};

struct cw_causal_settings {
	uint32_t by_line;
	cw_text_vec patterns[CW_NR_CAUSAL_PATTERNS];
	const char *speedups;
	uint64_t runs, seed;
	bool end_to_end;
};
