/* How much of the time a cgroup's CPU limit stops the program, from cpu.stat in version 1 or 2. */
#pragma once

#include "recorder/catalog.h"
#include "recorder/encoder.h"

/* The program's cgroup, or one above it, that has a limit. */
struct cw_limited_group {
	char *folder;
	uint64_t quota_ns, period_ns;
	uint64_t nr_throttled, throttled_ns; /* the latter summed over the cores */
};

/* All zeroes, with the first two set, is a new one. */
struct cw_throttling {
	const char *proc; /* "/proc", except in tests */
	int pid;
	char *membership; /* as last read */
	CW_VEC(struct cw_limited_group) groups;
	uint64_t polled_ns, carried_ns, percent;
	uint32_t track;
};

/* Its counters begin once there is any throttling. */
void cw_throttling_poll(struct cw_throttling *throttling, struct cw_catalog *catalog,
                        struct cw_encoder *encoder, uint64_t ns);
void cw_throttling_free(struct cw_throttling *throttling);
