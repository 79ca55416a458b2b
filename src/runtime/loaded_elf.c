#include "runtime/loaded_elf.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/hash.h"
#include "unwind/probe.h"

/* Holds the program headers and, with common linkers, the build id. */
#define FINGERPRINT_BYTES 1024u
#define PAGE_MASK (~(uint64_t)(CW_PAGE_BYTES - 1))

static bool is_executable(const struct link_map *map)
{
	return map == _r_debug.r_map;
}

uint64_t cw_loaded_elf_header(const struct link_map *map)
{
	/* Only an executable has a first segment at an address other than 0. Go's PIEs do too. */
	uint64_t page = is_executable(map) ? getauxval(AT_PHDR) & PAGE_MASK : 0;

	return page && cw_probe_page(page) && !memcmp((const void *)page, ELFMAG, SELFMAG)
	               ? page
	               : map->l_addr;
}

/* The kernel does the copying, since another thread may unmap the object at any moment. */
uint64_t cw_loaded_elf_fingerprint(uint64_t header)
{
	uint8_t bytes[FINGERPRINT_BYTES] = { 0 };
	struct iovec to = { bytes, sizeof(bytes) }, from = { (void *)header, sizeof(bytes) };
	long result = cw_syscall(SYS_process_vm_readv, cw_syscall(SYS_gettid), &to, 1, &from, 1, 0);

	/* Where that is forbidden, all that can be told is whether something is mapped. */
	return result == sizeof(bytes) ? cw_hash_bytes(bytes, sizeof(bytes))
	                               : result != -EFAULT && cw_probe_page(header);
}

static const Elf64_Phdr *program_headers(const struct link_map *map, size_t *count)
{
	const Elf64_Ehdr *header = (const void *)cw_loaded_elf_header(map);

	if (!cw_probe_page((uintptr_t)header) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;

	uint64_t address = (uintptr_t)header + header->e_phoff;

	*count = header->e_phnum;
	return cw_probe_range(address, *count * sizeof(Elf64_Phdr)) ? (const void *)address : NULL;
}

static void read_build_id(uint64_t address, size_t size, struct cw_record_module *module)
{
	struct cw_cursor in = cw_cursor_of((const void *)address, size);

	if (!cw_probe_range(address, size))
		return;
	while (cw_cursor_left(&in)) {
		uint64_t name_bytes = cw_read_fixed(&in, 4), id_bytes = cw_read_fixed(&in, 4);
		uint64_t type = cw_read_fixed(&in, 4);
		const uint8_t *name = cw_read_slice(&in, cw_round_up(name_bytes, 4)).at;
		const uint8_t *id = cw_read_slice(&in, cw_round_up(id_bytes, 4)).at;

		if (!in.failed && type == NT_GNU_BUILD_ID && name_bytes == 4 &&
		    !memcmp(name, "GNU", 4) && id_bytes <= CW_MAX_BUILD_ID_BYTES) {
			memcpy(module->build_id, id, id_bytes);
			module->build_id_bytes = (uint32_t)id_bytes;
		}
	}
}

bool cw_loaded_elf_describe(const struct link_map *map, struct cw_record_module *module)
{
	size_t count = 0;
	const Elf64_Phdr *headers = program_headers(map, &count);

	*module = (struct cw_record_module){ .bias = map->l_addr,
		                             .start = UINT64_MAX,
		                             .is_executable = is_executable(map) };
	for (size_t i = 0; headers && i < count; i++) {
		uint64_t start = map->l_addr + headers[i].p_vaddr;

		if (headers[i].p_type == PT_GNU_EH_FRAME) {
			module->eh_frame_hdr = start;
		} else if (headers[i].p_type == PT_NOTE) {
			read_build_id(start, headers[i].p_memsz, module);
		} else if (headers[i].p_type == PT_LOAD && headers[i].p_flags & PF_X) {
			module->start = CW_MIN(module->start, start);
			module->end = CW_MAX(module->end, start + headers[i].p_memsz);
		}
	}
	for (size_t i = 0; headers && i < count; i++) {
		uint64_t start = map->l_addr + headers[i].p_vaddr;

		if (headers[i].p_type == PT_LOAD &&
		    module->eh_frame_hdr - start < headers[i].p_memsz) {
			module->eh_segment_start = start;
			module->eh_segment_end = start + headers[i].p_memsz;
		}
	}
	return module->end && module->end - module->bias <= UINT32_MAX;
}

static char *put_hex(char *out, uint64_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) / 4 * 4; shift >= 0; shift -= 4)
		*out++ = "0123456789abcdef"[value >> shift & 15];
	return out;
}

/* The kernel's name for the file behind the first segment: right even after a chdir(). */
static long mapped_path(const struct link_map *map, char *path, size_t capacity)
{
	size_t count = 0;
	const Elf64_Phdr *headers = program_headers(map, &count);
	char link[64] = "/proc/self/map_files/", *end = link + strlen(link);

	for (size_t i = 0; headers && i < count; i++) {
		uint64_t start = map->l_addr + headers[i].p_vaddr;

		if (headers[i].p_type != PT_LOAD)
			continue;
		end = put_hex(end, start & PAGE_MASK);
		*end++ = '-';
		put_hex(end, cw_round_up(start + headers[i].p_filesz, CW_PAGE_BYTES));
		return cw_syscall(SYS_readlink, link, path, capacity);
	}
	return -ENOENT;
}

size_t cw_loaded_elf_path(const struct link_map *map, char *path, size_t capacity)
{
	const char *name = cw_probe_page((uintptr_t)map->l_name) ? map->l_name : "";
	long length = 0;

	/* With no AT_BASE the loader itself was run, and /proc/self/exe names that. */
	if (is_executable(map) && getauxval(AT_BASE))
		length = cw_syscall(SYS_readlink, "/proc/self/exe", path, capacity);
	else if (*name != '/')
		length = mapped_path(map, path, capacity);
	if (length > 0)
		return (size_t)length;
	if (is_executable(map) && getauxval(AT_EXECFN))
		name = (const char *)getauxval(AT_EXECFN);

	size_t used = 0;

	if (*name != '/' && strchr(name, '/') &&
	    (length = cw_syscall(SYS_getcwd, path, capacity)) > 0) {
		used = (size_t)length;
		path[used - 1] = '/';
	}
	while (*name && used < capacity)
		path[used++] = *name++;
	return used;
}

uint64_t cw_loaded_elf_value(const struct link_map *map, int64_t tag)
{
	for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader has added the bias to these entries, unless they are read-only as the vDSO's are. */
const void *cw_loaded_elf_table(const struct link_map *map, int64_t tag)
{
	uint64_t address = cw_loaded_elf_value(map, tag);

	return (const void *)(address && address < map->l_addr ? address + map->l_addr : address);
}

struct gnu_hash_table {
	uint32_t nr_buckets, first_symbol, nr_filter_words, filter_shift;
	uint64_t filter[];
};

static const uint32_t *buckets_of(const struct gnu_hash_table *table)
{
	return (const uint32_t *)(table->filter + table->nr_filter_words);
}

/* The lowest bit of a symbol's hash marks the end of its chain. */
static uint32_t chain_end(const struct gnu_hash_table *table, uint32_t index)
{
	while (!(buckets_of(table)[table->nr_buckets + index - table->first_symbol] & 1))
		index++;
	return index + 1;
}

size_t cw_loaded_elf_nr_symbols(const struct link_map *map)
{
	const struct gnu_hash_table *table = cw_loaded_elf_table(map, DT_GNU_HASH);
	const uint32_t *old_table = cw_loaded_elf_table(map, DT_HASH);
	uint32_t last = 0;

	if (!table)
		return old_table ? old_table[1] : 0;
	for (uint32_t i = 0; i < table->nr_buckets; i++)
		last = CW_MAX(last, buckets_of(table)[i]);
	return last && last >= table->first_symbol ? chain_end(table, last) : 0;
}

/* The symbols that may have this name. Few objects have only the old kind of table. */
static struct cw_address_range candidates_for(const struct link_map *map, const char *name)
{
	const struct gnu_hash_table *table = cw_loaded_elf_table(map, DT_GNU_HASH);
	uint32_t hash = 5381;

	if (!table)
		return (struct cw_address_range){ 0, cw_loaded_elf_nr_symbols(map) };
	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;

	uint32_t first = table->nr_buckets ? buckets_of(table)[hash % table->nr_buckets] : 0;
	bool has_chain = first && first >= table->first_symbol;

	return (struct cw_address_range){ first, has_chain ? chain_end(table, first) : 0 };
}

struct cw_address_range cw_loaded_elf_symbol(const struct link_map *map, const char *name)
{
	const Elf64_Sym *symbols = cw_loaded_elf_table(map, DT_SYMTAB);
	const char *names = cw_loaded_elf_table(map, DT_STRTAB);
	const struct cw_address_range candidates = candidates_for(map, name);

	for (uint64_t i = candidates.start; symbols && names && i < candidates.end; i++) {
		uint64_t start = map->l_addr + symbols[i].st_value;

		if (symbols[i].st_shndx != SHN_UNDEF && !strcmp(names + symbols[i].st_name, name))
			return (struct cw_address_range){ start, start + symbols[i].st_size };
	}
	return (struct cw_address_range){ 0 };
}

bool cw_loaded_elf_imports(const struct link_map *map, const char *name)
{
	const Elf64_Sym *symbols = cw_loaded_elf_table(map, DT_SYMTAB);
	const char *names = cw_loaded_elf_table(map, DT_STRTAB);
	const struct gnu_hash_table *table = cw_loaded_elf_table(map, DT_GNU_HASH);
	size_t count = CW_MAX(cw_loaded_elf_nr_symbols(map), table ? table->first_symbol : 0);

	for (size_t i = 1; symbols && names && i < count; i++)
		if (symbols[i].st_shndx == SHN_UNDEF && !strcmp(names + symbols[i].st_name, name))
			return true;
	return false;
}

int cw_loaded_elf_protection(const struct link_map *map, uint64_t address)
{
	size_t count = 0;
	const Elf64_Phdr *headers = program_headers(map, &count);
	int protection = 0;

	for (const Elf64_Phdr *at = headers; at && at < headers + count; at++) {
		uint64_t start = map->l_addr + at->p_vaddr, end = start + at->p_memsz;

		/* The loader seals this after relocation, but for a last, partial page. */
		if (at->p_type == PT_GNU_RELRO && address >= start && address < (end & PAGE_MASK))
			return PROT_READ;
		if (at->p_type == PT_LOAD && address >= start && address < end)
			protection = PROT_READ | (at->p_flags & PF_W ? PROT_WRITE : 0) |
			             (at->p_flags & PF_X ? PROT_EXEC : 0);
	}
	return protection;
}

struct cw_address_range cw_loaded_elf_segment(const struct link_map *map, uint64_t address)
{
	size_t count = 0;
	const Elf64_Phdr *headers = program_headers(map, &count);

	for (size_t i = 0; headers && i < count; i++) {
		uint64_t start = map->l_addr + headers[i].p_vaddr;

		if (headers[i].p_type == PT_LOAD && address - start < headers[i].p_memsz)
			return (struct cw_address_range){ start, start + headers[i].p_memsz };
	}
	return (struct cw_address_range){ 0 };
}

bool cw_loaded_elf_write(const struct link_map *map, void **slot, void *value)
{
	uint64_t page = (uintptr_t)slot & PAGE_MASK;
	int protection = cw_loaded_elf_protection(map, (uintptr_t)slot);
	bool is_sealed = !(protection & PROT_WRITE);

	if (!protection ||
	    (is_sealed && cw_syscall(SYS_mprotect, page, CW_PAGE_BYTES, protection | PROT_WRITE)))
		return false;
	*slot = value;
	if (is_sealed)
		cw_syscall(SYS_mprotect, page, CW_PAGE_BYTES, protection);
	return true;
}

bool cw_loaded_elf_has_text(const struct link_map *map, const char *text)
{
	size_t count = 0, size = strlen(text) + 1;
	const Elf64_Phdr *headers = program_headers(map, &count);

	for (const Elf64_Phdr *at = headers; at && at < headers + count; at++) {
		const char *bytes = (const char *)(map->l_addr + at->p_vaddr);

		if (at->p_type != PT_LOAD || !(at->p_flags & PF_R))
			continue;
		for (size_t i = 0; i + size <= at->p_filesz; i++)
			if (bytes[i] == *text && !memcmp(bytes + i, text, size))
				return true;
	}
	return false;
}

/* Those that need no symbol come first in their table, and may be very many. */
static bool begin_next_table(struct cw_symbol_use *use)
{
	static const int64_t tags[][2] = { { DT_JMPREL, DT_PLTRELSZ }, { DT_RELA, DT_RELASZ } };

	use->symbols = cw_loaded_elf_table(use->map, DT_SYMTAB);
	use->names = cw_loaded_elf_table(use->map, DT_STRTAB);
	while (use->symbols && use->names && use->nr_tables < CW_COUNT(tags)) {
		const int64_t *tag = tags[use->nr_tables++];
		const Elf64_Rela *table = cw_loaded_elf_table(use->map, tag[0]);
		size_t first = tag[0] == DT_RELA ? cw_loaded_elf_value(use->map, DT_RELACOUNT) : 0;
		size_t count = cw_loaded_elf_value(use->map, tag[1]) / sizeof(*table);

		if (table && first < count) {
			use->entry = table + first;
			use->end = table + count;
			return true;
		}
	}
	return false;
}

bool cw_loaded_elf_next_use(struct cw_symbol_use *use)
{
	do {
		if ((!use->entry || ++use->entry == use->end) && !begin_next_table(use))
			return false;
	} while (!ELF64_R_SYM(use->entry->r_info));
	use->symbol = &use->symbols[ELF64_R_SYM(use->entry->r_info)];
	use->name = use->names + use->symbol->st_name;
	use->slot = (void **)(use->map->l_addr + use->entry->r_offset);
	return true;
}

size_t cw_loaded_elf_redirect(const struct link_map *map, void *(*choose)(const char *name))
{
	size_t nr_changes = 0;

	for (struct cw_symbol_use use = { map }; cw_loaded_elf_next_use(&use);) {
		bool is_import = use.symbol->st_shndx == SHN_UNDEF && !use.entry->r_addend &&
		                 ELF64_ST_TYPE(use.symbol->st_info) == STT_FUNC;
		void *function = is_import ? choose(use.name) : NULL;

		nr_changes += function && cw_loaded_elf_write(map, use.slot, function);
	}
	return nr_changes;
}
