/* A binary min-heap over a plain array. */
#pragma once

#include "base/compiler.h"

struct cw_heap_entry {
	uint64_t key;
	size_t value;
};

typedef bool (*cw_heap_less)(const struct cw_heap_entry *a, const struct cw_heap_entry *b,
                             void *context);

/* Restores the order after the entry at `index` changed or was appended. */
void cw_heap_fix(struct cw_heap_entry *heap, size_t count, size_t index, cw_heap_less less,
                 void *context);
