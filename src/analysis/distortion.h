/* What tracing native functions has added to a run, and the calls that were only counted. */
#pragma once

#include "analysis/profile.h"

struct cw_function_cost {
	const char *name;
	uint64_t nr_timed, nr_counted;
	uint64_t distortion_ns; /* what timing them has added to the run */
	bool is_distorted;      /* most are too short to be timed well */
};

struct cw_distortion {
	uint64_t call_cost_ns; /* as the processes measured it; 0 if no function was traced */
	uint64_t nr_timed, nr_counted, distortion_ns, cpu_ns;
	CW_VEC(struct cw_function_cost) functions; /* most calls first */
};

/* Counts cover the whole run, whatever part of it the profile has. */
struct cw_distortion cw_distortion_of(const struct cw_profile *profile);
