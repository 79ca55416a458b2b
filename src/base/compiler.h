/* Attributes and one-line helpers that every layer uses, the runtime included. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CW_EXPORT __attribute__((visibility("default")))
#define CW_COLD __attribute__((cold, noinline))
#define CW_INLINE static inline __attribute__((always_inline))
#define CW_PRINTF(text, first) __attribute__((format(printf, text, first)))

#define cw_likely(condition) __builtin_expect(!!(condition), 1)
#define cw_unlikely(condition) __builtin_expect(!!(condition), 0)

#define CW_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CW_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define CW_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

__extension__ typedef unsigned __int128 cw_u128;

/* `unit` is a power of two. */
static inline uint64_t cw_round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) & ~(unit - 1);
}

/* a - b, or 0 where that would be negative. */
static inline uint64_t cw_excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}
