/* A hash table in memory from mmap. Each entry begins with its key, which is not 0. */
#pragma once

#include "base/hash.h"

/* With `entry_bytes` set and the rest zeroes, it is empty. A change may move any entry. */
struct cw_mpi_table {
	size_t entry_bytes;
	size_t capacity, count;
	char *entries;
};

/* The entry with that key, or the free one where it belongs. The table must have a capacity. */
CW_INLINE uint64_t *cw_mpi_table_place(const struct cw_mpi_table *table, uint64_t key)
{
	for (size_t i = key * 0x9e3779b97f4a7c15u >> 32;; i++) {
		uint64_t *entry = (uint64_t *)(table->entries +
		                               (i & (table->capacity - 1)) * table->entry_bytes);

		if (*entry == key || !*entry)
			return entry;
	}
}

CW_INLINE void *cw_mpi_table_find(const struct cw_mpi_table *table, uint64_t key)
{
	uint64_t *entry = table->count ? cw_mpi_table_place(table, key) : NULL;

	return entry && *entry ? entry : NULL;
}

/* These two serve only the inline functions below. */
bool cw_mpi_table_grow(struct cw_mpi_table *table);
/* Later entries that were kept from their place move up. */
void cw_mpi_table_close_gap(struct cw_mpi_table *table, void *entry);

/* Finds the entry or adds it, with only its key set. NULL if there is no memory. */
CW_INLINE void *cw_mpi_table_add(struct cw_mpi_table *table, uint64_t key)
{
	if (!key || (2 * table->count >= table->capacity && !cw_mpi_table_grow(table)))
		return NULL;

	uint64_t *entry = cw_mpi_table_place(table, key);

	table->count += !*entry;
	*entry = key;
	return entry;
}

CW_INLINE void cw_mpi_table_remove(struct cw_mpi_table *table, void *entry)
{
	char *next = (char *)entry + table->entry_bytes;

	*(uint64_t *)entry = 0;
	if (--table->count &&
	    (next == table->entries + table->capacity * table->entry_bytes || *(uint64_t *)next))
		cw_mpi_table_close_gap(table, entry);
}
