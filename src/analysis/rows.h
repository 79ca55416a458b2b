/* A growable array like CW_VEC, which moves to a temporary file once it is large. */
#pragma once

#include <stdio.h>

#include "base/vec.h"

/* All zeroes is an empty one. The reading macros of base/vec.h work on it. */
#define CW_ROWS(type)                   \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
		FILE *file;             \
	}

CW_NEVER_NULL void *cw_rows_enlarge(void *items, size_t *capacity, FILE **file, size_t needed,
                                    size_t item_bytes);
void cw_rows_release(void *items, size_t bytes, FILE *file);

#define cw_rows_reserve(rows, needed)                                                             \
	((void)(cw_unlikely((needed) > (rows)->capacity) &&                                       \
	        ((rows)->items = cw_rows_enlarge((rows)->items, &(rows)->capacity, &(rows)->file, \
	                                         (needed), CW_VEC_ITEM_BYTES(rows)))))

#define cw_rows_push(rows, ...)                                                                \
	(cw_rows_reserve(rows, (rows)->count + 1), (rows)->items[(rows)->count] = __VA_ARGS__, \
	 (void)(rows)->count++)

/* Makes it hold that many zeroed items. */
#define cw_rows_reset(rows, needed)                                     \
	(cw_rows_reserve(rows, (needed) + 1), (rows)->count = (needed), \
	 (void)memset((rows)->items, 0, (rows)->count * CW_VEC_ITEM_BYTES(rows)))

#define cw_rows_free(rows)                                                                         \
	(cw_rows_release((rows)->items, (rows)->capacity * CW_VEC_ITEM_BYTES(rows), (rows)->file), \
	 (void)memset(rows, 0, sizeof(*(rows))))

typedef CW_ROWS(uint32_t) cw_u32_rows;
