/* A loaded object's own headers and tables. It must not be unloading. Signal-safe. */
#pragma once

#include <link.h>

#include "format/records.h"

/*
 * For a search of the loader's list: whether `map` rather than `best`, which may be NULL, has this
 * address of code. Linkers put the dynamic section after the code, but a library can lie in the gap
 * between the two, so the innermost counts. Touches neither object's own pages.
 */
static inline bool cw_loaded_elf_is_nearer(const struct link_map *map, const struct link_map *best,
                                           uint64_t pc)
{
	return pc >= map->l_addr && pc < (uintptr_t)map->l_ld &&
	       (!best || map->l_addr > best->l_addr);
}

/* Where the object's ELF header is. */
uint64_t cw_loaded_elf_header(const struct link_map *map);
/* Fills in the addresses and the build id. */
bool cw_loaded_elf_describe(const struct link_map *map, struct cw_record_module *module);
/* An absolute path where one can be had. Returns its length; there is no NUL. */
size_t cw_loaded_elf_path(const struct link_map *map, char *path, size_t capacity);
/* Tells this object from another that is loaded at the same address later; 0 if unreadable. */
uint64_t cw_loaded_elf_fingerprint(uint64_t header);
/* An entry of the dynamic section, as a number or as an address; 0 if there is none. */
uint64_t cw_loaded_elf_value(const struct link_map *map, int64_t tag);
const void *cw_loaded_elf_table(const struct link_map *map, int64_t tag);
/* The PROT_ flags that an address has once the object is relocated; 0 if it is not the object's. */
int cw_loaded_elf_protection(const struct link_map *map, uint64_t address);
/* The loaded segment that has the address; zeroes if none has. */
struct cw_address_range cw_loaded_elf_segment(const struct link_map *map, uint64_t address);
/* Even where it is sealed. False if that is forbidden. */
bool cw_loaded_elf_write(const struct link_map *map, void **slot, void *value);
/* Whether the object has a constant that ends so. */
bool cw_loaded_elf_has_text(const struct link_map *map, const char *text);
size_t cw_loaded_elf_nr_symbols(const struct link_map *map);
bool cw_loaded_elf_imports(const struct link_map *map, const char *name);
/* Where a symbol is that the object itself defines and exports; zeroes if there is none. */
struct cw_address_range cw_loaded_elf_symbol(const struct link_map *map, const char *name);

/* A place that the loader fills in from a symbol. Zeroes, with `map` set, is before the first. */
struct cw_symbol_use {
	const struct link_map *map;
	const Elf64_Rela *entry;
	const Elf64_Sym *symbol;
	const char *name;
	void **slot;

	const Elf64_Rela *end;
	const Elf64_Sym *symbols;
	const char *names;
	size_t nr_tables;
};

bool cw_loaded_elf_next_use(struct cw_symbol_use *use);
/*
 * Sends the object's calls of each function that it imports to the one that `choose` gives, unless
 * that is NULL. Returns the number of changes.
 */
size_t cw_loaded_elf_redirect(const struct link_map *map, void *(*choose)(const char *name));
