/* The settings of `causeway diff`. */
#pragma once

#include "analysis/diff_gate.h"

struct cw_diff_settings {
	cw_diff_limit_vec limits;
	double noise_percent; /* negative for auto */
	uint32_t format;      /* 0: by the file's name */
	bool markdown, all;
	const char *page;
};
