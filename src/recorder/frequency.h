/* The clock rates of the cores that the run may use, where the kernel gives them. */
#pragma once

#include "recorder/catalog.h"
#include "recorder/encoder.h"

#define CW_CPU_FOLDER "/sys/devices/system/cpu"

struct cw_core_frequency {
	unsigned core;
	uint32_t track;
	uint64_t mhz;
};

typedef CW_VEC(struct cw_core_frequency) cw_frequencies;

/* `folder` is CW_CPU_FOLDER, except in tests. */
void cw_frequencies_find(cw_frequencies *cores, const char *folder);
void cw_frequencies_poll(cw_frequencies *cores, const char *folder, struct cw_catalog *catalog,
                         struct cw_encoder *encoder, uint64_t ns);
