#pragma once

#include <stddef.h>

/* As qsort(), but stable, and in linear time for rows that are nearly in order, as events are. */
void cw_sort_stable(void *rows, size_t count, size_t row_bytes,
                    int (*compare)(const void *, const void *));
