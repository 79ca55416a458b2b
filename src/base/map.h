/* A hash map from 64-bit keys to non-zero 64-bit values. All zeroes is an empty one. */
#pragma once

#include "base/hash.h"

struct cw_map_slot {
	uint64_t key, value;
};

struct cw_map {
	struct cw_map_slot *slots;
	size_t capacity, count;
};

/* 0 if the key is absent. */
static inline uint64_t cw_map_get(const struct cw_map *map, uint64_t key)
{
	if (!map->capacity)
		return 0;
	for (size_t i = cw_hash_u64(key);; i++) {
		const struct cw_map_slot *slot = &map->slots[i & (map->capacity - 1)];

		if (!slot->value || slot->key == key)
			return slot->value;
	}
}

static inline void *cw_map_get_pointer(const struct cw_map *map, uint64_t key)
{
	return (void *)(uintptr_t)cw_map_get(map, key);
}

static inline uint64_t cw_map_key(uint32_t high, uint32_t low)
{
	return high * (UINT64_C(1) << 32) | low;
}

void cw_map_put(struct cw_map *map, uint64_t key, uint64_t value);
/* Adds to the key's value, which starts at 0. */
void cw_map_add(struct cw_map *map, uint64_t key, uint64_t amount);
/* Returns the value that the key had, or 0. */
uint64_t cw_map_remove(struct cw_map *map, uint64_t key);
/* The next entry from *position on, which starts at 0; NULL after the last. */
const struct cw_map_slot *cw_map_next(const struct cw_map *map, size_t *position);
void cw_map_free(struct cw_map *map);
