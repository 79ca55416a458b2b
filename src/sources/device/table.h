/*
 * A locked hash table from addresses or ids to small values. Unlike the map in base, it survives
 * a lack of memory, as code in someone else's program must.
 */
#pragma once

#include <pthread.h>

#include "base/compiler.h"

struct cw_table {
	pthread_mutex_t lock;
	size_t value_bytes, count, nr_buckets;
	struct cw_table_entry **buckets;
};

#define CW_TABLE_OF(type)                               \
	{                                               \
		PTHREAD_MUTEX_INITIALIZER, sizeof(type) \
	}

/* False if there is no memory. */
CW_EXPORT bool cw_table_put(struct cw_table *table, uint64_t key, const void *value);
/* Both return false if the key is absent. `value` may be NULL. */
CW_EXPORT bool cw_table_get(struct cw_table *table, uint64_t key, void *value);
CW_EXPORT bool cw_table_take(struct cw_table *table, uint64_t key, void *value);
