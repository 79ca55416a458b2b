#include "sources/openmp/imports.h"

#include <sys/mman.h>

#include "base/cpu.h"
#include "runtime/loaded_elf.h"

#define PAGE_MASK (~(uint64_t)(CW_PAGE_BYTES - 1))

static uint64_t dynamic_value(const struct link_map *map, int64_t tag)
{
	for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader adds the bias to these entries only where they are writable. */
static const void *dynamic_table(const struct link_map *map, int64_t tag)
{
	uint64_t address = dynamic_value(map, tag);

	return (const void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

/* The loader has made the whole pages of one segment read-only. */
static bool is_protected(const struct link_map *map, uint64_t address)
{
	const Elf64_Ehdr *header = (const void *)cw_loaded_elf_header(map);
	const Elf64_Phdr *segments = (const void *)((const char *)header + header->e_phoff);

	for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum;
	     segment++) {
		uint64_t start = map->l_addr + segment->p_vaddr;

		if (segment->p_type == PT_GNU_RELRO && address >= (start & PAGE_MASK) &&
		    address < ((start + segment->p_memsz) & PAGE_MASK))
			return true;
	}
	return false;
}

static bool write_slot(const struct link_map *map, void **slot, void *value)
{
	uint64_t page = (uintptr_t)slot & PAGE_MASK;
	bool was_protected = is_protected(map, (uintptr_t)slot);

	if (was_protected && cw_syscall(SYS_mprotect, page, CW_PAGE_BYTES, PROT_READ | PROT_WRITE))
		return false;
	*slot = value;
	if (was_protected)
		cw_syscall(SYS_mprotect, page, CW_PAGE_BYTES, PROT_READ);
	return true;
}

bool cw_imports_rebind(const struct link_map *map, bool (*is_wanted)(const char *name),
                       cw_import_visitor *visit)
{
	const struct {
		const Elf64_Rela *items;
		uint64_t first, bytes;
	} tables[] = {
		{ dynamic_table(map, DT_JMPREL), 0, dynamic_value(map, DT_PLTRELSZ) },
		{ dynamic_table(map, DT_RELA), dynamic_value(map, DT_RELACOUNT),
		  dynamic_value(map, DT_RELASZ) },
	};
	const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
	const char *names = dynamic_table(map, DT_STRTAB);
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

			wrote_all &= !value || write_slot(map, slot, value);
		}
	}
	return wrote_all;
}

bool cw_imports_need(const struct link_map *map, const struct link_map *other)
{
	const char *names = dynamic_table(map, DT_STRTAB),
		   *theirs = dynamic_table(other, DT_STRTAB);

	for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_NEEDED &&
		    !strcmp(names + entry->d_un.d_val, theirs + dynamic_value(other, DT_SONAME)))
			return true;
	return false;
}
