#include "runtime/exports.h"

#include <sys/mman.h>

#include "base/futex.h"
#include "runtime/loaded_elf.h"
#include "runtime/runtime.h"

static bool protect(const void *start, size_t size, int protection)
{
	uint64_t offset = (uint64_t)start % CW_PAGE_BYTES;

	return !cw_syscall(SYS_mprotect, (uint64_t)start - offset, offset + size, protection);
}

static bool change_symbols(const struct link_map *library, cw_wrapper_finder *find_wrapper)
{
	Elf64_Sym *symbols = (Elf64_Sym *)cw_loaded_elf_table(library, DT_SYMTAB);
	const char *names = cw_loaded_elf_table(library, DT_STRTAB);
	size_t count = cw_loaded_elf_nr_symbols(library);
	int protection = cw_loaded_elf_protection(library, (uint64_t)symbols);

	if (!protect(symbols, count * sizeof(*symbols), protection | PROT_WRITE))
		return false;
	for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		if (symbol->st_shndx == SHN_UNDEF)
			continue;

		uint64_t wrapper =
			find_wrapper(names + symbol->st_name, library->l_addr + symbol->st_value);

		if (wrapper)
			symbol->st_value = wrapper - library->l_addr;
	}
	return protect(symbols, count * sizeof(*symbols), protection);
}

static bool rebind(const struct link_map *map, const struct cw_record_module *library,
                   cw_wrapper_finder *find_wrapper)
{
	for (struct cw_symbol_use use = { map }; cw_loaded_elf_next_use(&use);) {
		unsigned type = ELF64_ST_TYPE(use.symbol->st_info);

		/* A slot that is not bound yet will be bound to the changed symbol. */
		if ((type != STT_FUNC && type != STT_NOTYPE) ||
		    (uint64_t)*use.slot - library->start >= library->end - library->start)
			continue;

		uint64_t wrapper = find_wrapper(use.name, (uint64_t)*use.slot);

		if (wrapper && !cw_loaded_elf_write(map, use.slot, (void *)wrapper))
			return false;
	}
	return true;
}

bool cw_exports_redirect(const struct link_map *library, cw_wrapper_finder *find_wrapper)
{
	struct cw_record_module theirs, other;
	bool is_done =
		cw_loaded_elf_describe(library, &theirs) && change_symbols(library, find_wrapper);

	for (const struct link_map *map = _r_debug.r_map; is_done && map; map = map->l_next)
		if (map != library && cw_loaded_elf_describe(map, &other))
			is_done = rebind(map, &theirs, find_wrapper);
	return is_done;
}
