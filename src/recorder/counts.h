/* Numbers the counters, says what each counts, and records their sums; see format/counters.h. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"
#include "format/vocabulary.h"

struct cw_recorder;

/* A sum for each counter, for each group of sheets. */
struct cw_group_counts {
	uint32_t group;
	cw_u64_vec sums;
};

typedef CW_VEC(struct cw_group_counts) cw_group_counts_vec;

struct cw_counts {
	uint32_t nr_counters;
	cw_group_counts_vec recorded;
	uint64_t next_snapshot_ns;
};

struct cw_line_description {
	const char *file;
	uint32_t line;
};

struct cw_block_description {
	uint64_t address; /* in the module's file */
	uint32_t bytes;
	const struct cw_line_description *lines;
	size_t nr_lines;
};

/* Any text may be NULL. */
struct cw_function_description {
	enum cw_counting counting;
	uint32_t module; /* the catalog's id */
	uint64_t address;
	const char *name, *signature, *file;
	uint32_t line;
	const char *obstacle; /* why it, or all but its entry, is not counted */
	/* They have consecutive counters. The first is the function's entry. */
	uint32_t first_counter;
	const struct cw_block_description *blocks;
	size_t nr_blocks;
};

/* False, and a problem, if the run has not that many counters left. */
bool cw_counts_reserve(struct cw_recorder *recorder, size_t count, const char *path,
                       uint32_t *first);
void cw_counts_describe(struct cw_recorder *recorder,
                        const struct cw_function_description *function);
/* Adds to the catalog what has been counted since the last time. */
void cw_counts_snapshot(struct cw_recorder *recorder);
/* The same if it is due: less often as the run gets longer, or the sheets many. */
void cw_counts_poll(struct cw_recorder *recorder, uint64_t now_ns);
/* Lets other processes use the sheets of one that has ended. */
void cw_counts_release_sheets(struct cw_recorder *recorder, uint32_t image);

/* They begin empty. */
cw_u64_vec *cw_counts_of_group(cw_group_counts_vec *all, uint32_t group);
/* Appends entries that give these as the growth of the counters, and frees them. */
void cw_counts_flush(cw_group_counts_vec *growth, cw_buf *entries);
