#include "sources/cuda/rival.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "base/cpu.h"
#include "sources/cuda/libraries.h"
#include "sources/device/device.h"

#define MAX_CLIENTS 32u

/* CUPTI 13 has a second form, with one more argument. */
typedef CUptiResult subscribe_function(void *subscriber, void *callback, void *data, void *options);

struct imports {
	const char *strings;
	const ElfW(Sym) * symbols;
	const ElfW(Rela) * lists[2];
	size_t list_bytes[2];
	bool needs_cupti;
};

struct clients {
	struct dl_phdr_info modules[MAX_CLIENTS];
	size_t count;
};

static subscribe_function *real_functions[2];

static CUptiResult note_refusal(CUptiResult result)
{
	static _Atomic bool has_told;

	if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED &&
	    !atomic_exchange(&has_told, true))
		cw_device_problem(false,
		                  "the program has a GPU profiler of its own, such as "
		                  "torch.profiler, but CUPTI serves one client: Causeway got the "
		                  "GPU events. --no-trace cuda leaves them to the program");
	return result;
}

static CUptiResult subscribe(void *subscriber, void *callback, void *data, void *options)
{
	return note_refusal(real_functions[0](subscriber, callback, data, options));
}

static CUptiResult subscribe_v2(void *subscriber, void *callback, void *data, void *options)
{
	return note_refusal(real_functions[1](subscriber, callback, data, options));
}

static const char *const names[] = { "cuptiSubscribe", "cuptiSubscribe_v2" };
static subscribe_function *const stand_ins[] = { subscribe, subscribe_v2 };

static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *module, uint32_t type)
{
	for (size_t i = 0; i < module->dlpi_phnum; i++)
		if (module->dlpi_phdr[i].p_type == type)
			return &module->dlpi_phdr[i];
	return NULL;
}

static struct imports read_imports(const struct dl_phdr_info *module)
{
	const ElfW(Phdr) *segment = find_segment(module, PT_DYNAMIC);
	uintptr_t values[DT_JMPREL + 1] = { 0 };

	/* The loader has made the addresses absolute, except where it cannot write: in the vDSO. */
	if (!segment || !(segment->p_flags & PF_W))
		return (struct imports){ 0 };

	const ElfW(Dyn) *first = (const void *)(module->dlpi_addr + segment->p_vaddr);

	for (const ElfW(Dyn) *entry = first; entry->d_tag; entry++)
		if ((size_t)entry->d_tag < CW_COUNT(values))
			values[entry->d_tag] = entry->d_un.d_val;

	struct imports imports = { (const void *)values[DT_STRTAB],
		                   (const void *)values[DT_SYMTAB],
		                   { (const void *)values[DT_JMPREL],
		                     (const void *)values[DT_RELA] },
		                   { values[DT_PLTRELSZ], values[DT_RELASZ] } };

	for (const ElfW(Dyn) *entry = first; entry->d_tag && imports.strings; entry++)
		imports.needs_cupti |= entry->d_tag == DT_NEEDED &&
		                       strstr(imports.strings + entry->d_un.d_val, "libcupti");
	return imports;
}

static void write_slot(const struct dl_phdr_info *module, uintptr_t offset,
                       subscribe_function *function)
{
	const ElfW(Phdr) *guarded = find_segment(module, PT_GNU_RELRO);
	uintptr_t page = offset & ~(uintptr_t)(CW_PAGE_BYTES - 1);
	/* The loader protects only that segment's whole pages. */
	bool is_guarded = guarded && offset >= guarded->p_vaddr &&
	                  page + CW_PAGE_BYTES <= guarded->p_vaddr + guarded->p_memsz;

	if (is_guarded &&
	    mprotect((void *)(module->dlpi_addr + page), CW_PAGE_BYTES, PROT_READ | PROT_WRITE))
		return;
	*(subscribe_function **)(module->dlpi_addr + offset) = function;
	if (is_guarded)
		mprotect((void *)(module->dlpi_addr + page), CW_PAGE_BYTES, PROT_READ);
}

static void redirect(const struct dl_phdr_info *module, const struct imports *imports,
                     const ElfW(Rela) * import)
{
	uint32_t type = ELF64_R_TYPE(import->r_info);

	if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
		return;

	const char *name = imports->strings + imports->symbols[ELF64_R_SYM(import->r_info)].st_name;

	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (real_functions[i] && !strcmp(name, names[i]))
			write_slot(module, import->r_offset, stand_ins[i]);
}

static int find_clients(struct dl_phdr_info *module, size_t size, void *context)
{
	struct clients *clients = context;

	if (read_imports(module).needs_cupti)
		clients->modules[clients->count++] = *module;
	return clients->count == MAX_CLIENTS;
}

void cw_cuda_watch_for_rivals(void)
{
	struct clients clients = { .count = 0 };

	for (size_t i = 0; i < CW_COUNT(names); i++)
		real_functions[i] = (subscribe_function *)dlsym(cw_cupti.library, names[i]);
	dl_iterate_phdr(find_clients, &clients);
	for (const struct dl_phdr_info *module = clients.modules;
	     module < clients.modules + clients.count; module++) {
		/* Waits for another thread that is still loading it, and keeps it loaded. */
		if (!dlopen(*module->dlpi_name ? module->dlpi_name : NULL, RTLD_LAZY | RTLD_NOLOAD))
			continue;

		struct imports imports = read_imports(module);

		for (size_t list = 0; list < CW_COUNT(imports.lists); list++)
			for (size_t i = 0; i < imports.list_bytes[list] / sizeof(ElfW(Rela)); i++)
				redirect(module, &imports, &imports.lists[list][i]);
	}
}
