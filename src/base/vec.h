/* A typed growable array. All zeroes is an empty one. Macros evaluate `vec` more than once. */
#pragma once

#include <string.h>

#include "base/alloc.h"

#define CW_VEC(type)             \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

typedef CW_VEC(uint32_t) cw_u32_vec;
typedef CW_VEC(uint64_t) cw_u64_vec;
typedef CW_VEC(char *) cw_text_vec;

CW_NEVER_NULL void *cw_vec_enlarge(void *items, size_t *capacity, size_t needed, size_t item_bytes);
void cw_text_vec_free(cw_text_vec *texts);

#define CW_VEC_ITEM_BYTES(vec) sizeof(__typeof__(*(vec)->items))

#define cw_vec_reserve(vec, needed)                                                      \
	((void)(cw_unlikely((needed) > (vec)->capacity) &&                               \
	        ((vec)->items = cw_vec_enlarge((vec)->items, &(vec)->capacity, (needed), \
	                                       CW_VEC_ITEM_BYTES(vec)))))

#define cw_vec_push(vec, ...)                                                             \
	(cw_vec_reserve(vec, (vec)->count + 1), (vec)->items[(vec)->count] = __VA_ARGS__, \
	 (void)(vec)->count++)

/* The item at `index`, after growing the array with zeroed items to hold it. */
#define cw_vec_at(vec, index)                                                      \
	({                                                                         \
		size_t needed_ = (size_t)(index) + 1;                              \
		if (cw_unlikely(needed_ > (vec)->count)) {                         \
			cw_vec_reserve(vec, needed_);                              \
			memset((vec)->items + (vec)->count, 0,                     \
			       (needed_ - (vec)->count) * CW_VEC_ITEM_BYTES(vec)); \
			(vec)->count = needed_;                                    \
		}                                                                  \
		&(vec)->items[needed_ - 1];                                        \
	})

#define cw_vec_last(vec) (&(vec)->items[(vec)->count - 1])

#define cw_vec_each(item, vec)                               \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#define cw_vec_sort(vec, compare)                                                              \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, CW_VEC_ITEM_BYTES(vec), compare) \
	                  : (void)0)

#define cw_vec_free(vec) \
	(free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* In an array sorted by `field`, how many items have one of at most `key`. */
#define cw_vec_count_up_to(vec, field, key)                         \
	({                                                          \
		size_t low_ = 0, high_ = (vec)->count;              \
		while (low_ < high_) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((vec)->items[middle_].field <= (key))   \
				low_ = middle_ + 1;                 \
			else                                        \
				high_ = middle_;                    \
		}                                                   \
		low_;                                               \
	})
