/*
 * Sorts rows that come in batches and are nearly in order, holding only a few batches at a time.
 * It needs them twice: first to survey their keys, and then, any number of times, to order them.
 * A row begins with its key, a uint64_t.
 */
#pragma once

#include "base/buf.h"

struct cw_batch_keys {
	uint64_t least; /* once the survey has ended, in all later batches instead */
	uint64_t most;  /* in this and all earlier batches */
};

/* Set the size and leave the rest zero. */
struct cw_reorder {
	size_t row_bytes;
	CW_VEC(struct cw_batch_keys) batches;
};

struct cw_reorder_pass {
	const struct cw_reorder *reorder;
	void (*visit)(void *context, const void *row);
	void *context;
	size_t nr_batches;
	cw_buf held;
};

/* Orders rows by their keys. */
int cw_reorder_compare(const void *left, const void *right);
void cw_reorder_survey(struct cw_reorder *reorder, const void *rows, size_t count);
/* False if they are too far from their order, and need a sorter. */
bool cw_reorder_end_survey(struct cw_reorder *reorder);
/* Takes the next of the same batches. Visits rows in order, and equal ones as they came. */
void cw_reorder_add(struct cw_reorder_pass *pass, const void *rows, size_t count);
