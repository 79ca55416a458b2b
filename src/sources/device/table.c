#include "sources/device/table.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/hash.h"

#define FIRST_BUCKETS 64u
#define NR_LOCKS 16u

struct cw_table_entry {
	struct cw_table_entry *next;
	uint64_t key, nr_references;
	uint8_t value[];
};

/* The tables share these, so that a fork can take them all. */
static pthread_mutex_t locks[NR_LOCKS] = { [0 ... NR_LOCKS - 1] = PTHREAD_MUTEX_INITIALIZER };
static pthread_mutex_t making_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t *lock_of(const struct cw_table *table)
{
	return &locks[(uintptr_t)table / sizeof(*table) % NR_LOCKS];
}

static void lock_all(void)
{
	for (size_t i = 0; i < NR_LOCKS; i++)
		pthread_mutex_lock(&locks[i]);
}

static void unlock_all(void)
{
	for (size_t i = 0; i < NR_LOCKS; i++)
		pthread_mutex_unlock(&locks[i]);
}

static void unlock_in_child(void)
{
	unlock_all();
	making_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void survive_forks(void)
{
	pthread_atfork(lock_all, unlock_all, unlock_in_child);
}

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
	pthread_mutex_lock(lock_of(table));
	if (table->count >= table->nr_buckets)
		grow(table);

	struct cw_table_entry **link = table->nr_buckets ? find(table, key) : NULL;

	if (link && !*link && (*link = calloc(1, sizeof(**link) + table->value_bytes))) {
		(*link)->key = key;
		table->count++;
	}

	bool has_room = link && *link;

	if (has_room) {
		memcpy((*link)->value, value, table->value_bytes);
		(*link)->nr_references = 1;
	}
	pthread_mutex_unlock(lock_of(table));
	return has_room;
}

enum action { GET, TAKE, RETAIN, RELEASE };

static bool look_up(struct cw_table *table, uint64_t key, void *value, enum action action)
{
	pthread_mutex_lock(lock_of(table));

	struct cw_table_entry **link = table->count ? find(table, key) : NULL;
	struct cw_table_entry *entry = link ? *link : NULL;
	bool is_done = entry;

	if (entry && value)
		memcpy(value, entry->value, table->value_bytes);
	if (entry && action == RETAIN)
		entry->nr_references++;
	if (entry && action == RELEASE)
		is_done = !--entry->nr_references;
	if (is_done && (action == TAKE || action == RELEASE)) {
		*link = entry->next;
		table->count--;
		free(entry);
	}
	pthread_mutex_unlock(lock_of(table));
	return is_done;
}

bool cw_table_get(struct cw_table *table, uint64_t key, void *value)
{
	return look_up(table, key, value, GET);
}

bool cw_table_take(struct cw_table *table, uint64_t key, void *value)
{
	return look_up(table, key, value, TAKE);
}

bool cw_table_retain(struct cw_table *table, uint64_t key)
{
	return look_up(table, key, NULL, RETAIN);
}

bool cw_table_release(struct cw_table *table, uint64_t key, void *value)
{
	return look_up(table, key, value, RELEASE);
}

bool cw_table_get_or_make(struct cw_table *table, uint64_t key, void *value,
                          bool (*make)(void *value, void *data), void *data)
{
	if (cw_table_get(table, key, value))
		return true;
	pthread_mutex_lock(&making_lock);

	bool has_value = cw_table_get(table, key, value) ||
	                 (make(value, data) && cw_table_put(table, key, value));

	pthread_mutex_unlock(&making_lock);
	return has_value;
}
