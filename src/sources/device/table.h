/*
 * A locked hash table from addresses or ids to small values. Unlike the map in base, it survives
 * a lack of memory and a fork, as code in someone else's program must.
 */
#pragma once

#include "base/compiler.h"

struct cw_table {
	size_t value_bytes, count, nr_buckets;
	struct cw_table_entry **buckets;
};

#define CW_TABLE_OF(type)    \
	{                    \
		sizeof(type) \
	}

/* The entry gets one reference. False if there is no memory. */
CW_EXPORT bool cw_table_put(struct cw_table *table, uint64_t key, const void *value);
/* Both return false if the key is absent. `value` may be NULL. */
CW_EXPORT bool cw_table_get(struct cw_table *table, uint64_t key, void *value);
CW_EXPORT bool cw_table_take(struct cw_table *table, uint64_t key, void *value);

/* For the objects of an API that counts references. False if the key is absent. */
CW_EXPORT bool cw_table_retain(struct cw_table *table, uint64_t key);
/* Gets the value too. True if that was the last reference, so that the entry has gone. */
CW_EXPORT bool cw_table_release(struct cw_table *table, uint64_t key, void *value);

/*
 * Gets the value, which `make` fills in the first time; false if that fails. One maker runs at a
 * time. It may use any table, but not this function.
 */
CW_EXPORT bool cw_table_get_or_make(struct cw_table *table, uint64_t key, void *value,
                                    bool (*make)(void *value, void *data), void *data);
