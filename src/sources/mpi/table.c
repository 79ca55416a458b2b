#include "sources/mpi/table.h"

#include "base/futex.h"
#include "runtime/runtime.h"

#define FIRST_CAPACITY 256u

CW_COLD bool cw_mpi_table_grow(struct cw_mpi_table *table)
{
	struct cw_mpi_table larger = *table;

	larger.capacity = CW_MAX(2 * table->capacity, FIRST_CAPACITY);
	larger.entries = cw_runtime_pages(larger.capacity * table->entry_bytes);
	if (!larger.entries)
		return false;
	for (size_t i = 0; i < table->capacity; i++) {
		const uint64_t *entry = (uint64_t *)(table->entries + i * table->entry_bytes);

		if (*entry)
			memcpy(cw_mpi_table_place(&larger, *entry), entry, table->entry_bytes);
	}
	if (table->entries)
		cw_syscall(SYS_munmap, table->entries, table->capacity * table->entry_bytes);
	*table = larger;
	return true;
}

void cw_mpi_table_close_gap(struct cw_mpi_table *table, void *entry)
{
	char *end = table->entries + table->capacity * table->entry_bytes, *next = entry;

	for (;;) {
		next += table->entry_bytes;
		next = next == end ? table->entries : next;

		uint64_t *key = (uint64_t *)next;
		uint64_t *place = *key ? cw_mpi_table_place(table, *key) : NULL;

		if (!place)
			return;
		if (place != key) {
			memcpy(place, key, table->entry_bytes);
			*key = 0;
		}
	}
}
