/*
 * Processes that read one recording together, each the events of some of its files. Every member
 * must call each function here, in the same order. A NULL team is one process alone.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/map.h"

struct cw_team {
	uint32_t member, size;
	/* Sends `out` to one member while it appends what another sends to `in`. */
	void (*swap)(struct cw_team *team, uint32_t to, const cw_buf *out, uint32_t from,
	             cw_buf *in);
};

/* For `to` or `from`. */
#define CW_NO_MEMBER UINT32_MAX

static inline uint32_t cw_team_size(const struct cw_team *team)
{
	return team ? team->size : 1;
}

/* The one that ends up with the results. */
static inline bool cw_team_leads(const struct cw_team *team)
{
	return !team || !team->member;
}

/* Who reads the file with that index. */
static inline uint32_t cw_team_reader_of(const struct cw_team *team, uint32_t file)
{
	return file % cw_team_size(team);
}

/* Sends each of `parcels` to its member and frees it. `take` gets each that comes, ours too. */
void cw_team_deal(struct cw_team *team, cw_buf *parcels,
                  void (*take)(void *context, const cw_buf *parcel), void *context);
/* Merges all members' `totals` into the leader's, along a binary tree. */
void cw_team_reduce(struct cw_team *team, void *totals, void (*encode)(void *totals, cw_buf *out),
                    void (*merge)(void *totals, struct cw_cursor *in));
/* Adds up the values of each key. */
void cw_team_reduce_map(struct cw_team *team, struct cw_map *map);
/* Appends the others' bytes to the leader's, in the members' order. */
void cw_team_gather(struct cw_team *team, cw_buf *bytes);
/* Replaces the others' bytes with the leader's. */
void cw_team_broadcast(struct cw_team *team, cw_buf *bytes);
/* Fails for all, with the first message, if any member's `result` is a failure. */
int cw_team_agree(struct cw_team *team, int result, struct cw_error *error);

void cw_map_encode(const struct cw_map *map, cw_buf *out);
/* Adds the encoded values to the map's. */
void cw_map_merge_encoded(struct cw_map *map, struct cw_cursor *in);
/* A map's order follows its history, and who read what must not show in a report. */
void cw_map_settle_order(struct cw_map *map);
