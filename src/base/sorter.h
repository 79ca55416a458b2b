/* Sorts fixed-size rows within a memory budget, spilling sorted runs to a temporary file. */
#pragma once

#include "base/error.h"

struct cw_sorter;

struct cw_sorter *cw_sorter_new(size_t row_bytes, size_t budget_bytes,
                                int (*compare)(const void *, const void *));
void cw_sorter_add(struct cw_sorter *sorter, const void *row);
/*
 * Visits every row in order, and equal ones as they were added. May be called again. Reports any
 * failure to spill or to read back.
 */
int cw_sorter_drain(struct cw_sorter *sorter, void (*visit)(void *context, const void *row),
                    void *context, struct cw_error *error);
void cw_sorter_free(struct cw_sorter *sorter);
