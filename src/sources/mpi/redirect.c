#include "sources/mpi/redirect.h"

#include <sys/mman.h>

#include "base/futex.h"
#include "runtime/loaded_elf.h"
#include "runtime/runtime.h"
#include "sources/mpi/wrappers.h"

struct object {
	uint64_t bias;
	const Elf64_Phdr *headers;
	size_t nr_headers;
	uint64_t entries[DT_NUM], gnu_hash; /* of its dynamic section */
};

static struct object read_object(const struct link_map *map)
{
	const Elf64_Ehdr *header = (const void *)cw_loaded_elf_header(map);
	struct object object = { map->l_addr,
		                 (const void *)((const char *)header + header->e_phoff),
		                 header->e_phnum };

	for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == DT_GNU_HASH)
			object.gnu_hash = entry->d_un.d_ptr;
		else if ((uint64_t)entry->d_tag < DT_NUM)
			object.entries[entry->d_tag] = entry->d_un.d_val;
	return object;
}

/* The loader has added the bias, unless the section is read-only. */
static void *table_at(const struct object *object, uint64_t address)
{
	return (void *)(address + (address < object->bias ? object->bias : 0));
}

/* Without "MPI_" or "PMPI_"; NULL if it has neither. */
static const char *mpi_name(const struct object *object, const Elf64_Sym *symbol)
{
	const char *name =
		(const char *)table_at(object, object->entries[DT_STRTAB]) + symbol->st_name;

	name += *name == 'P';
	return strncmp(name, "MPI_", strlen("MPI_")) ? NULL : name + strlen("MPI_");
}

static int protection_at(const struct object *object, uint64_t address)
{
	int protection = 0;

	for (const Elf64_Phdr *at = object->headers; at < object->headers + object->nr_headers;
	     at++) {
		uint64_t start = object->bias + at->p_vaddr, end = start + at->p_memsz;

		/* The loader leaves a last, partial page writable. */
		if (at->p_type == PT_GNU_RELRO && address >= start &&
		    address < end - end % CW_PAGE_BYTES)
			return PROT_READ;
		if (at->p_type == PT_LOAD && address >= start && address < end)
			protection = PROT_READ | (at->p_flags & PF_W ? PROT_WRITE : 0) |
			             (at->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

static bool protect(const void *start, size_t size, int protection)
{
	uint64_t offset = (uint64_t)start % CW_PAGE_BYTES;

	return !cw_syscall(SYS_mprotect, (uint64_t)start - offset, offset + size, protection);
}

/* The last chain of the hash table ends at the last symbol. */
static size_t count_symbols(const struct object *object)
{
	const uint32_t *head = table_at(object, object->gnu_hash);
	uint32_t nr_buckets = head[0], first_symbol = head[1], last = first_symbol;
	const uint32_t *buckets = head + 4 + 2 * (size_t)head[2];

	for (uint32_t i = 0; i < nr_buckets; i++)
		last = CW_MAX(last, buckets[i]);
	while (!(buckets[nr_buckets + last - first_symbol] & 1))
		last++;
	return last + 1;
}

static bool change_symbols(const struct object *library)
{
	Elf64_Sym *symbols = table_at(library, library->entries[DT_SYMTAB]);
	size_t count = count_symbols(library);
	int protection = protection_at(library, (uint64_t)symbols);

	if (!protect(symbols, count * sizeof(*symbols), protection | PROT_WRITE))
		return false;
	for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		const char *name = symbol->st_shndx == SHN_UNDEF ? NULL : mpi_name(library, symbol);
		uint64_t wrapper =
			name ? cw_mpi_wrapper_for(name, library->bias + symbol->st_value) : 0;

		if (wrapper)
			symbol->st_value = wrapper - library->bias;
	}
	return protect(symbols, count * sizeof(*symbols), protection);
}

static bool rebind(const struct object *object, struct cw_address_range code, int table, int size)
{
	const Elf64_Rela *relocations = table_at(object, object->entries[table]);
	const Elf64_Sym *symbols = table_at(object, object->entries[DT_SYMTAB]);

	for (size_t i = 0; i < object->entries[size] / sizeof(*relocations); i++) {
		size_t symbol = ELF64_R_SYM(relocations[i].r_info);
		const char *name = symbol ? mpi_name(object, &symbols[symbol]) : NULL;
		uint64_t *slot = (uint64_t *)(object->bias + relocations[i].r_offset);

		/* A slot that is not bound yet will be bound to the changed symbol. */
		if (!name || *slot < code.start || *slot >= code.end)
			continue;

		uint64_t wrapper = cw_mpi_wrapper_for(name, *slot);
		int protection = protection_at(object, (uint64_t)slot);

		if (!wrapper)
			continue;
		if (!protect(slot, sizeof(*slot), protection | PROT_WRITE))
			return false;
		*slot = wrapper;
		protect(slot, sizeof(*slot), protection);
	}
	return true;
}

bool cw_mpi_redirect(const struct link_map *library, struct cw_address_range code)
{
	struct object object = read_object(library);
	bool is_done = change_symbols(&object);

	for (const struct link_map *map = _r_debug.r_map; is_done && map; map = map->l_next) {
		struct cw_record_module module;

		if (map == library || !cw_loaded_elf_describe(map, &module))
			continue;
		object = read_object(map);
		is_done = rebind(&object, code, DT_RELA, DT_RELASZ) &&
		          rebind(&object, code, DT_JMPREL, DT_PLTRELSZ);
	}
	return is_done;
}
