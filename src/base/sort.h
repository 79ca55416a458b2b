#pragma once

#include <stddef.h>

/* As qsort(), but stable, and in linear time for rows that are nearly in order, as events are. */
void cw_sort_stable(void *rows, size_t count, size_t row_bytes,
                    int (*compare)(const void *, const void *));

/* Ascending, for items that are a uint64_t, or a double. */
int cw_compare_u64(const void *left, const void *right);
int cw_compare_doubles(const void *left, const void *right);
