#include "sources/openmp/imports.h"

#include "runtime/loaded_elf.h"

bool cw_imports_rebind(const struct link_map *map, bool (*is_wanted)(const char *name),
                       cw_import_visitor *visit)
{
	const struct {
		const Elf64_Rela *items;
		uint64_t first, bytes;
	} tables[] = {
		{ cw_loaded_elf_table(map, DT_JMPREL), 0, cw_loaded_elf_value(map, DT_PLTRELSZ) },
		{ cw_loaded_elf_table(map, DT_RELA), cw_loaded_elf_value(map, DT_RELACOUNT),
		  cw_loaded_elf_value(map, DT_RELASZ) },
	};
	const Elf64_Sym *symbols = cw_loaded_elf_table(map, DT_SYMTAB);
	const char *names = cw_loaded_elf_table(map, DT_STRTAB);
	struct cw_record_module module = { 0 };
	bool wrote_all = true;

	for (size_t t = 0; t < CW_COUNT(tables); t++) {
		for (uint64_t i = tables[t].first;
		     tables[t].items && i < tables[t].bytes / sizeof(Elf64_Rela); i++) {
			const Elf64_Rela *item = &tables[t].items[i];
			uint32_t type = ELF64_R_TYPE(item->r_info);
			void **slot = (void **)(map->l_addr + item->r_offset);

			if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
				continue;

			const char *name = names + symbols[ELF64_R_SYM(item->r_info)].st_name;

			if (!is_wanted(name) || !*slot)
				continue;
			if (!module.end && !cw_loaded_elf_describe(map, &module))
				return false;

			bool is_lazy = (uintptr_t)*slot - module.start < module.end - module.start;
			void *value = visit(map, name, is_lazy ? NULL : *slot);

			wrote_all &= !value || cw_loaded_elf_write(map, slot, value);
		}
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
