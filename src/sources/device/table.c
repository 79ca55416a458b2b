#include "sources/device/table.h"

#include <stdlib.h>

#include "base/hash.h"

#define FIRST_BUCKETS 64u

struct cw_table_entry {
	struct cw_table_entry *next;
	uint64_t key;
	uint8_t value[];
};

/* The link to the key's entry, or the NULL at the end of its chain. */
static struct cw_table_entry **find(const struct cw_table *table, uint64_t key)
{
	struct cw_table_entry **link = &table->buckets[cw_hash_u64(key) & (table->nr_buckets - 1)];

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

/* If that fails, the chains only get longer. */
static void grow(struct cw_table *table)
{
	struct cw_table_entry **old = table->buckets;
	size_t nr_old = table->nr_buckets, nr_new = CW_MAX(2 * nr_old, FIRST_BUCKETS);
	struct cw_table_entry **buckets = calloc(nr_new, sizeof(struct cw_table_entry *));

	if (!buckets)
		return;
	table->buckets = buckets;
	table->nr_buckets = nr_new;
	for (size_t i = 0; i < nr_old; i++) {
		for (struct cw_table_entry *entry; (entry = old[i]);) {
			old[i] = entry->next;
			entry->next = NULL;
			*find(table, entry->key) = entry;
		}
	}
	free(old);
}

bool cw_table_put(struct cw_table *table, uint64_t key, const void *value)
{
	pthread_mutex_lock(&table->lock);
	if (table->count >= table->nr_buckets)
		grow(table);

	struct cw_table_entry **link = table->nr_buckets ? find(table, key) : NULL;

	if (link && !*link && (*link = calloc(1, sizeof(**link) + table->value_bytes))) {
		(*link)->key = key;
		table->count++;
	}

	bool has_room = link && *link;

	if (has_room)
		memcpy((*link)->value, value, table->value_bytes);
	pthread_mutex_unlock(&table->lock);
	return has_room;
}

static bool look_up(struct cw_table *table, uint64_t key, void *value, bool removes)
{
	pthread_mutex_lock(&table->lock);

	struct cw_table_entry **link = table->count ? find(table, key) : NULL;
	struct cw_table_entry *entry = link ? *link : NULL;
	bool found = entry;

	if (found && value)
		memcpy(value, entry->value, table->value_bytes);
	if (found && removes) {
		*link = entry->next;
		table->count--;
		free(entry);
	}
	pthread_mutex_unlock(&table->lock);
	return found;
}

bool cw_table_get(struct cw_table *table, uint64_t key, void *value)
{
	return look_up(table, key, value, false);
}

bool cw_table_take(struct cw_table *table, uint64_t key, void *value)
{
	return look_up(table, key, value, true);
}
