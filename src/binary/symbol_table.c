#include "binary/symbol_table.h"

static void add_symbol(cw_symbol_table *table, Elf *elf, const GElf_Sym *symbol, size_t names)
{
	unsigned type = GELF_ST_TYPE(symbol->st_info);
	const char *name = elf_strptr(elf, names, symbol->st_name);
	GElf_Shdr home;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !name || !*name ||
	    !gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &home) ||
	    !(home.sh_flags & SHF_EXECINSTR))
		return;
	/* Assembly often gives no size: such a symbol lasts until the next. */
	cw_vec_push(table, (struct cw_symbol_entry){
				   .start = symbol->st_value,
				   .end = symbol->st_size ? symbol->st_value + symbol->st_size
	                                                  : home.sh_addr + home.sh_size,
				   .name = name,
				   .is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
				   .has_size = symbol->st_size,
				   .is_function = type != STT_NOTYPE });
}

void cw_symbol_table_add(cw_symbol_table *table, Elf *elf)
{
	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
			add_symbol(table, elf, &symbol, header.sh_link);
	}
}

/* Among aliases, the name that a programmer would call comes first: `read`, not `__libc_read`. */
static int compare(const void *left, const void *right)
{
	const struct cw_symbol_entry *a = left, *b = right;

	if (a->start != b->start)
		return CW_ORDER(a->start, b->start);

	size_t ranks[2][4] = {
		{ !a->has_size, a->is_local, strspn(a->name, "_"), strlen(a->name) },
		{ !b->has_size, b->is_local, strspn(b->name, "_"), strlen(b->name) },
	};

	for (size_t i = 0; i < CW_COUNT(ranks[0]); i++)
		if (ranks[0][i] != ranks[1][i])
			return CW_ORDER(ranks[0][i], ranks[1][i]);
	return strcmp(a->name, b->name);
}

void cw_symbol_table_finish(cw_symbol_table *table)
{
	size_t kept = 0;

	cw_vec_sort(table, compare);
	cw_vec_each(entry, table) {
		const struct cw_symbol_entry *last = kept ? &table->items[kept - 1] : NULL;
		bool is_label =
			last && last->has_size && !entry->has_size && entry->start < last->end;

		if (!last || (last->start != entry->start && !is_label))
			table->items[kept++] = *entry;
	}
	table->count = kept;
}

const struct cw_symbol_entry *cw_symbol_table_find(const cw_symbol_table *table, uint64_t address)
{
	size_t below = cw_vec_count_up_to(table, start, address);

	return below && address < table->items[below - 1].end ? &table->items[below - 1] : NULL;
}
