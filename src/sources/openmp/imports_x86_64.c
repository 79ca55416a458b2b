#include "sources/openmp/imports.h"

#include "runtime/loaded_elf.h"

bool cw_imports_rebind(const struct link_map *map, bool (*is_wanted)(const char *name),
                       cw_import_visitor *visit)
{
	struct cw_record_module module = { 0 };
	bool wrote_all = true;

	for (struct cw_symbol_use use = { map }; cw_loaded_elf_next_use(&use);) {
		uint32_t type = ELF64_R_TYPE(use.entry->r_info);

		if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
		    !is_wanted(use.name) || !*use.slot)
			continue;
		if (!module.end && !cw_loaded_elf_describe(map, &module))
			return false;

		bool is_lazy = (uintptr_t)*use.slot - module.start < module.end - module.start;
		void *value = visit(map, use.name, is_lazy ? NULL : *use.slot);

		wrote_all &= !value || cw_loaded_elf_write(map, use.slot, value);
	}
	return wrote_all;
}

bool cw_imports_need(const struct link_map *map, const struct link_map *other)
{
	const char *names = cw_loaded_elf_table(map, DT_STRTAB),
		   *theirs = cw_loaded_elf_table(other, DT_STRTAB);

	for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED &&
		    !strcmp(names + entry->d_un.d_val,
		            theirs + cw_loaded_elf_value(other, DT_SONAME)))
			return true;
	return false;
}
