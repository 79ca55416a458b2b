/* LEB128 integers, and a bounded reader for untrusted bytes. Signal-safe. */
#pragma once

#include <string.h>

#include "base/compiler.h"

#define CW_VARINT_MAX_BYTES ((size_t)10)

CW_INLINE uint8_t *cw_varint_put(uint8_t *out, uint64_t value)
{
	while (cw_unlikely(value >= 0x80)) {
		*out++ = (uint8_t)(value | 0x80);
		value >>= 7;
	}
	*out++ = (uint8_t)value;
	return out;
}

static inline uint64_t cw_zigzag(int64_t value)
{
	return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t cw_unzigzag(uint64_t value)
{
	return (int64_t)(value >> 1 ^ -(value & 1));
}

/* A read past the end yields zeroes and sets `failed`, so a parser checks once, at its end. */
struct cw_cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cw_cursor cw_cursor_of(const void *data, size_t size)
{
	const uint8_t *start = size ? data : (const void *)"";

	return (struct cw_cursor){ .at = start, .end = start + size };
}

static inline size_t cw_cursor_left(const struct cw_cursor *in)
{
	return (size_t)(in->end - in->at);
}

CW_INLINE uint64_t cw_cursor_fail(struct cw_cursor *in)
{
	in->at = in->end;
	in->failed = true;
	return 0;
}

CW_INLINE uint64_t cw_read_varint(struct cw_cursor *in)
{
	if (cw_likely(in->at < in->end && *in->at < 0x80))
		return *in->at++;

	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		uint8_t byte = *in->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return cw_cursor_fail(in);
}

static inline int64_t cw_read_zigzag(struct cw_cursor *in)
{
	return cw_unzigzag(cw_read_varint(in));
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cw_cursor cw_read_slice(struct cw_cursor *in, uint64_t size)
{
	if (size > cw_cursor_left(in))
		size = cw_cursor_fail(in);
	in->at += size;
	return (struct cw_cursor){ in->at - size, in->at, in->failed };
}

/* A length, then that many bytes. */
static inline struct cw_cursor cw_read_blob(struct cw_cursor *in)
{
	return cw_read_slice(in, cw_read_varint(in));
}

/* A little-endian integer of up to eight bytes. */
static inline uint64_t cw_read_fixed(struct cw_cursor *in, size_t size)
{
	struct cw_cursor bytes = cw_read_slice(in, size);
	uint64_t value = 0;

	memcpy(&value, bytes.at, cw_cursor_left(&bytes));
	return value;
}

static inline double cw_read_double(struct cw_cursor *in)
{
	uint64_t bits = cw_read_fixed(in, sizeof(bits));
	double value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}
