/* cmocka with the headers that it needs, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"

static inline uint64_t random_bits(void)
{
	static uint64_t draws;

	return cw_hash_u64(cw_hash_u64(++draws));
}

static inline uint64_t random_below(uint64_t limit)
{
	return random_bits() % limit;
}

/* Damage of the kinds that find faults: flipped bits, extreme bytes, and repeated stretches. */
static inline void mutate(uint8_t *bytes, size_t size)
{
	for (uint64_t changes = 1 + random_below(4); changes--;) {
		size_t at = random_below(size), from = random_below(size),
		       length = random_below(12);

		length = CW_MIN(length, size - CW_MAX(at, from));
		if (random_below(2))
			bytes[at] ^= (uint8_t)(1 << random_below(8));
		else if (random_below(2))
			memset(bytes + at, random_below(2) ? 0xff : 0, length);
		else
			memmove(bytes + at, bytes + from, length);
	}
}
