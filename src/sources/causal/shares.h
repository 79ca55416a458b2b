/*
 * How much of a stretch of code is in a candidate. Most stretches are too short for samples of
 * their own to tell, so those of one kind pool theirs. Signal-safe.
 */
#pragma once

#include "format/causal.h"
#include "format/records.h"

#define CW_WHOLE_SHARE UINT16_MAX

struct cw_stretch {
	uint64_t from, to; /* the sites of the marks around it */
	uint64_t length_ns;
};

struct cw_stretch_sample {
	uint64_t candidates;
	uint32_t weight;
};

void cw_shares_setup(struct cw_stretch_kind *kinds);
void cw_shares_add_module(struct cw_address_range code, const char *path);
/* A bit for each candidate that a frame is in. */
uint64_t cw_shares_candidates(const uint64_t *frames, size_t count);
void cw_shares_learn(const struct cw_stretch *stretch, struct cw_stretch_sample sample);
uint32_t cw_shares_of(const struct cw_stretch *stretch, uint32_t slot);
