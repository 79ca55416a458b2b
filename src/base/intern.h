/* Gives each distinct byte string a small id, counting from 1. All zeroes is an empty table. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct cw_interned {
	char *bytes; /* followed by a NUL, and never moved */
	size_t size;
};

struct cw_intern {
	CW_VEC(struct cw_interned) entries;
	struct cw_map ids_by_hash;
};

/* `is_new` may be NULL. */
uint32_t cw_intern_bytes(struct cw_intern *table, const void *data, size_t size, bool *is_new);
/* 0 if it is not there. */
uint32_t cw_intern_find(const struct cw_intern *table, const void *data, size_t size);
uint32_t cw_intern_text(struct cw_intern *table, const char *text, bool *is_new);
/* The table's own copy: equal texts give equal pointers. */
const char *cw_intern_copy(struct cw_intern *table, const void *data, size_t size);
void cw_intern_free(struct cw_intern *table);

static inline const char *cw_intern_get(const struct cw_intern *table, uint32_t id)
{
	return table->entries.items[id - 1].bytes;
}
