/* OpenMP's operations on devices, with their times on the host and on the device. */
#pragma once

#include "analysis/openmp.h"

struct cw_offload_total {
	uint32_t name; /* of the operation */
	uint64_t count, bytes, host_ns, device_ns;
	uint64_t requested_teams, granted_teams; /* the most; 0 if unknown */
	bool is_from_back_end;                   /* the GPU's back end gave the device's time */
};

typedef CW_VEC(struct cw_offload_total) cw_offload_vec;

/* The most time first. */
cw_offload_vec cw_offload_totals(const struct cw_selection *selection);
