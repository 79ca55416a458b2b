#include "base/intern.h"

/* Leaves in *key where the string is, or would go. */
CW_INLINE uint32_t find(const struct cw_intern *table, const void *data, size_t size, uint64_t *key)
{
	uint32_t id;

	/* Strings whose hashes collide take the following keys. */
	for (*key = cw_hash_bytes(data, size);
	     (id = (uint32_t)cw_map_get(&table->ids_by_hash, *key)); ++*key) {
		const struct cw_interned *entry = &table->entries.items[id - 1];

		if (entry->size == size && !memcmp(entry->bytes, data, size))
			break;
	}
	return id;
}

uint32_t cw_intern_find(const struct cw_intern *table, const void *data, size_t size)
{
	return find(table, data, size, &(uint64_t){ 0 });
}

uint32_t cw_intern_bytes(struct cw_intern *table, const void *data, size_t size, bool *is_new)
{
	uint64_t key;
	uint32_t id = find(table, data, size, &key);

	if (is_new)
		*is_new = !id;
	if (id)
		return id;

	char *copy = memcpy(cw_alloc(size + 1, 1), data, size);

	cw_vec_push(&table->entries, (struct cw_interned){ copy, size });
	cw_map_put(&table->ids_by_hash, key, table->entries.count);
	return (uint32_t)table->entries.count;
}

uint32_t cw_intern_text(struct cw_intern *table, const char *text, bool *is_new)
{
	return cw_intern_bytes(table, text, strlen(text), is_new);
}

const char *cw_intern_copy(struct cw_intern *table, const void *data, size_t size)
{
	return cw_intern_get(table, cw_intern_bytes(table, data, size, NULL));
}

void cw_intern_free(struct cw_intern *table)
{
	cw_vec_each(entry, &table->entries)
		free(entry->bytes);
	cw_vec_free(&table->entries);
	cw_map_free(&table->ids_by_hash);
}
