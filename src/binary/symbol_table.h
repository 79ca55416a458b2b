/* An ELF file's function symbols, by address. All zeroes is an empty table. */
#pragma once

#include <gelf.h>

#include "base/vec.h"

struct cw_symbol_entry {
	uint64_t start, end;
	const char *name; /* as long as its file is open */
	bool is_local, has_size, is_function;
};

typedef CW_VEC(struct cw_symbol_entry) cw_symbol_table;

/* Add each file, then finish once. */
void cw_symbol_table_add(cw_symbol_table *table, Elf *elf);
void cw_symbol_table_finish(cw_symbol_table *table);
/* The entry that covers the address, or NULL. */
const struct cw_symbol_entry *cw_symbol_table_find(const cw_symbol_table *table, uint64_t address);
