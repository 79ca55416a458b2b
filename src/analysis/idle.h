/* Why each GPU ran no kernel between its first and its last, what overlapped, and who came late. */
#pragma once

#include "analysis/host_time.h"

enum cw_idle_cause {
	CW_IDLE_LATE_LAUNCH,
	CW_IDLE_SYNCHRONISATION, /* the host was still in a wait, and so could not launch */
	CW_IDLE_COPY,
	CW_IDLE_OTHER_QUEUE,
	CW_IDLE_LATENCY,
	CW_IDLE_UNKNOWN, /* the input lacks the next kernel's launch */
	CW_NR_IDLE_CAUSES,
};

struct cw_device_idle {
	uint32_t device;
	uint64_t span_ns, idle_ns;
	uint64_t cause_ns[CW_NR_IDLE_CAUSES];
	cw_share_vec late_in; /* what the host was in while it had not launched yet */

	/* The time in which any was running, and how much of that beside compute kernels. */
	uint64_t compute_ns, copy_ns, communication_ns;
	uint64_t hidden_copy_ns, hidden_communication_ns;

	/* Of the collectives that it took part in */
	uint64_t nr_collectives, nr_last;
	uint64_t waited_ns, transfer_ns;
	uint64_t caused_ns; /* that the others waited when it was last */
};

struct cw_collective_total {
	uint32_t name;
	uint32_t straggler; /* the device for which the others waited most; 0 if none waited */
	uint64_t count;
	uint64_t waited_ns, transfer_ns; /* summed over the devices */
};

struct cw_idle {
	const struct cw_trace *trace;
	CW_VEC(struct cw_device_idle) devices; /* those that did any work */
	CW_VEC(struct cw_collective_total) collectives;
	uint32_t straggler;
	size_t nr_unmatched;
	bool has_launches;
};

/* Free it even after a failure. */
int cw_idle_compute(struct cw_idle *idle, const struct cw_selection *selection,
                    struct cw_error *error);
void cw_idle_free(struct cw_idle *idle);
