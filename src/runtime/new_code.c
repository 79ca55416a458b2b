#include "runtime/new_code.h"

#include "runtime/exports.h"
#include "runtime/loaded_elf.h"
#include "runtime/newer_libc.h"
#include "runtime/runtime.h"
#include "unwind/return_stub.h"

/* Never freed, but used again. */
struct entry {
	struct cw_new_code code;
	struct cw_address_range module; /* apart from the plan, which may be unmapped at any time */
	_Atomic bool is_used;           /* stored last */
	Elf64_Phdr headers[2];
	struct entry *next;
};

static struct entry *_Atomic entries;

static __typeof__(dl_iterate_phdr) *real_iterate;

const struct cw_new_code *cw_new_code_find(uint64_t pc)
{
	for (const struct entry *entry = entries; entry; entry = entry->next)
		if (entry->is_used && pc >= entry->code.start && pc < entry->code.end)
			return &entry->code;
	return NULL;
}

struct cw_eh_frame cw_new_code_tables(const struct cw_new_code *code)
{
	return (struct cw_eh_frame){ (const uint8_t *)code->start, (const uint8_t *)code->end,
		                     (const uint8_t *)code->eh_frame_hdr, code->eh_frame_hdr };
}

uint64_t cw_new_code_origin(uint64_t pc)
{
	const struct cw_new_code *code = cw_new_code_find(pc);

	if (!code)
		return pc;
	/* A return address has had 1 taken off. */
	if (cw_is_return_stub(pc) && (pc + 1) % CW_RETURN_STUB_BYTES == CW_RETURN_STUB_PUSH_AT)
		return cw_true_return(pc) - 1;
	if (!code->plan)
		return code->origin;

	const struct cw_plan_origin *origins = cw_plan_items(code->plan, code->plan->origins);
	size_t low = 0, high = code->plan->origins.bytes / sizeof(*origins);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (origins[middle].at <= pc - code->start)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? code->bias + origins[low - 1].address : pc;
}

/* Only unwinders look this far: they stop at the object that has their address. */
static int iterate(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
	int result = real_iterate(visit, context);

	for (const struct entry *entry = entries; entry && !result; entry = entry->next) {
		struct dl_phdr_info info = { entry->code.start, "[causeway]", entry->headers,
			                     CW_COUNT(entry->headers) };

		if (entry->is_used)
			result = visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), context);
	}
	return result;
}

static __typeof__(_dl_find_object) *real_find_object;

static int find_object(void *address, struct dl_find_object *found)
{
	if (!real_find_object(address, found))
		return 0;

	const struct cw_new_code *code = cw_new_code_find((uintptr_t)address);

	if (!code)
		return -1;
	found->dlfo_flags = 0;
	found->dlfo_map_start = (void *)code->start;
	found->dlfo_map_end = (void *)code->end;
	found->dlfo_link_map = code->map ? (struct link_map *)code->map : _r_debug.r_map;
	found->dlfo_eh_frame = (void *)code->eh_frame_hdr;
	return 0;
}

static uint64_t find_wrapper(const char *name, uint64_t real)
{
	if (!strcmp(name, "_dl_find_object")) {
		real_find_object = (__typeof__(real_find_object))real;
		return (uintptr_t)find_object;
	}
	if (strcmp(name, "dl_iterate_phdr") != 0)
		return 0;
	real_iterate = (__typeof__(real_iterate))real;
	return (uintptr_t)iterate;
}

/* glibc has moved these functions between its two files. A sanitizer's stand in front of both. */
static bool stand_in_for_loader(void)
{
	static bool is_tried, is_done = true;

	for (const struct link_map *map = _r_debug.r_map; map && !is_tried; map = map->l_next)
		if (cw_loaded_elf_symbol(map, "gnu_get_libc_version").start ||
		    cw_loaded_elf_symbol(map, "_rtld_global_ro").start)
			is_done &= cw_exports_redirect(map, find_wrapper);
	is_tried = true;
	return is_done;
}

static struct entry *unused_entry(void)
{
	static struct entry *spare, *spare_end;

	for (struct entry *entry = entries; entry; entry = entry->next)
		if (!entry->is_used)
			return entry;
	if (spare == spare_end) {
		spare = cw_runtime_pages(CW_PAGE_BYTES);
		spare_end = spare ? spare + CW_PAGE_BYTES / sizeof(*spare) : NULL;
	}
	if (!spare)
		return NULL;
	spare->next = entries;
	entries = spare++;
	return entries;
}

bool cw_new_code_add(struct cw_new_code code)
{
	struct entry *entry = stand_in_for_loader() ? unused_entry() : NULL;

	if (!entry)
		return false;
	entry->code = code;
	entry->module = code.plan ? (struct cw_address_range){ code.bias + code.plan->module_start,
		                                               code.bias + code.plan->module_end }
	                          : (struct cw_address_range){ 0 };
	entry->headers[0] = (Elf64_Phdr){ PT_LOAD, PF_R | PF_X, .p_memsz = code.end - code.start };
	entry->headers[1] =
		(Elf64_Phdr){ PT_GNU_EH_FRAME, PF_R, .p_vaddr = code.eh_frame_hdr - code.start,
		              .p_memsz = code.end - code.eh_frame_hdr };
	entry->is_used = true;
	return true;
}

static struct entry *entry_of_module(uint64_t address)
{
	for (struct entry *entry = entries; entry; entry = entry->next)
		if (entry->is_used && address >= entry->module.start && address < entry->module.end)
			return entry;
	return NULL;
}

const struct cw_new_code *cw_new_code_of_module(uint64_t address)
{
	const struct entry *entry = entry_of_module(address);

	return entry ? &entry->code : NULL;
}

bool cw_new_code_remove(uint64_t address, struct cw_new_code *code)
{
	struct entry *entry = entry_of_module(address);

	if (!entry)
		return false;
	*code = entry->code;
	entry->is_used = false;
	return true;
}
