#include "base/map.h"

#include "base/alloc.h"

static size_t find_slot(const struct cw_map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, i = cw_hash_u64(key) & mask;

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & mask;
	return i;
}

static void grow(struct cw_map *map)
{
	struct cw_map old = *map;
	const struct cw_map_slot *slot;

	map->capacity = old.capacity ? old.capacity * 2 : 8;
	map->slots = cw_alloc(map->capacity, sizeof(*map->slots));
	for (size_t position = 0; (slot = cw_map_next(&old, &position));)
		map->slots[find_slot(map, slot->key)] = *slot;
	free(old.slots);
}

void cw_map_put(struct cw_map *map, uint64_t key, uint64_t value)
{
	if (map->count * 3 >= map->capacity * 2)
		grow(map);

	struct cw_map_slot *slot = &map->slots[find_slot(map, key)];

	map->count += !slot->value;
	*slot = (struct cw_map_slot){ key, value };
}

void cw_map_add(struct cw_map *map, uint64_t key, uint64_t amount)
{
	uint64_t sum = cw_map_get(map, key) + amount;

	if (sum)
		cw_map_put(map, key, sum);
}

uint64_t cw_map_remove(struct cw_map *map, uint64_t key)
{
	uint64_t value = cw_map_get(map, key);

	if (!value)
		return 0;

	size_t mask = map->capacity - 1, hole = find_slot(map, key);

	/* Move back every later entry that the hole would cut off from its home slot. */
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		size_t home = cw_hash_u64(map->slots[i].key);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = 0;
	map->count--;
	return value;
}

const struct cw_map_slot *cw_map_next(const struct cw_map *map, size_t *position)
{
	while (*position < map->capacity)
		if (map->slots[(*position)++].value)
			return &map->slots[*position - 1];
	return NULL;
}

void cw_map_free(struct cw_map *map)
{
	free(map->slots);
	*map = (struct cw_map){ 0 };
}
