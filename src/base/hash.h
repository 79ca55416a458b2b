/* Fast, non-cryptographic hashes for in-memory tables. Signal-safe. */
#pragma once

#include <string.h>

#include "base/compiler.h"

static inline uint64_t cw_hash_u64(uint64_t value)
{
	cw_u128 product = (cw_u128)(value ^ 0x2d358dccaa6c78a5u) * 0x9e3779b97f4a7c15u;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t cw_hash_bytes(const void *data, size_t size)
{
	const char *at = data;
	uint64_t hash = cw_hash_u64(size), word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = cw_hash_u64(hash ^ word);
	}
	/* The last word may overlap the one before. */
	if (at != data)
		memcpy(&word, at + size - sizeof(word), sizeof(word));
	else
		for (word = 0; size; size--)
			word = word << 8 | (uint8_t)*at++;
	return cw_hash_u64(hash ^ word);
}
