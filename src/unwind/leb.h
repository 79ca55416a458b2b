/* DWARF's signed numbers. */
#pragma once

#include "base/varint.h"

static inline int64_t cw_read_sleb(struct cw_cursor *in)
{
	const uint8_t *start = in->at;
	uint64_t value = cw_read_varint(in);
	size_t bits = 7 * (size_t)(in->at - start);

	if (bits && bits < 64 && value >> (bits - 1))
		value |= ~UINT64_C(0) << bits;
	return (int64_t)value;
}

static inline int64_t cw_read_signed(struct cw_cursor *in, size_t size)
{
	size_t unused_bits = 64 - 8 * size;

	return (int64_t)(cw_read_fixed(in, size) << unused_bits) >> unused_bits;
}
