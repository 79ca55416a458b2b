/* Checks the arena's control words against what the recorder knows, and puts them right. */
#pragma once

#include "format/arena.h"

#define CW_NR_RISING_WORDS 5

/* All zeroes is a new one. */
struct cw_audit {
	/* The drain adds to these. */
	uint32_t nr_blocks_seen;
	int64_t drained_bytes;

	/* What the writers said before it began */
	uint32_t nr_opened;
	int64_t backlog_bytes;
	uint32_t highest[CW_NR_RISING_WORDS];
};

void cw_audit_begin(struct cw_audit *audit, const struct cw_control *control);
/* After the drain. False if something had been written over. */
bool cw_audit_end(struct cw_audit *audit, struct cw_control *control, uint32_t gate);
