/*
 * The rows of a timeline, in bounded memory. Past a budget, short spans that start in the same cell
 * of a grid become one block, and the cells double until all fits.
 */
#pragma once

#include "base/vec.h"

#define CW_MAX_SPAN_ROWS 50000u

struct cw_block {
	uint64_t start_ns, end_ns;
	uint64_t busy_ns; /* the sum of its spans' lengths */
	uint64_t lead_ns; /* how much of that is known to have the name */
	uint64_t detail;  /* the caller's; 0 once it is merged */
	uint32_t name, count;
};

/* Its blocks are in order, and do not overlap. */
struct cw_span_row {
	uint32_t track, lane, depth;
	CW_VEC(struct cw_block) blocks;
};

/* Set the budget and leave the rest zero. */
struct cw_span_rows {
	size_t max_blocks, nr_blocks;
	uint64_t cell_ns; /* 0 while every span stands alone */
	uint64_t nr_left_out;
	CW_VEC(struct cw_span_row) list;
};

/* A new row's index plus 1; or 0 if there are too many. */
uint32_t cw_span_rows_open(struct cw_span_rows *rows, uint32_t track, uint32_t lane,
                           uint32_t depth);
/* Uses the span's times, name and detail. Row 0 counts it as left out. */
void cw_span_rows_add(struct cw_span_rows *rows, uint32_t row, struct cw_block span);
/* Lowers the budget. False if nothing more can be merged. */
bool cw_span_rows_shrink(struct cw_span_rows *rows, size_t max_blocks);
void cw_span_rows_free(struct cw_span_rows *rows);
