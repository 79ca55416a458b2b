#include "runtime/modules.h"

#include <errno.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "runtime/loaded_elf.h"
#include "runtime/lock.h"
#include "runtime/new_code.h"
#include "runtime/newer_libc.h"
#include "runtime/real.h"
#include "runtime/source.h"
#include "runtime/stream.h"
#include "unwind/guess.h"
#include "unwind/probe.h"

#define NR_HINTS 256u
#define MAX_LINK_MAPS 65536u
#define LOCK_ATTEMPTS 20000u
/* Before glibc 2.35 each address of a JIT's costs a search of all modules, so those are spaced. */
#define SEARCH_PAUSE_NS (20 * CW_NS_PER_MS)

/* Changed under the definitions lock, read without it. Never freed, but used again. */
struct module {
	uint64_t start;
	_Atomic uint64_t end; /* 0 while unused; stored last */
	uint64_t bias, header, fingerprint;
	uint32_t id;
	bool is_permanent;
	struct cw_eh_frame tables;
	struct module *next;
};

_Atomic uint64_t cw_modules_nr_unloads;

static struct module *_Atomic modules;
static struct module *_Atomic hints[NR_HINTS];
static uint64_t loader_entry, context_entry;
static _Atomic uint64_t failed_search_ns;

static bool contains(const struct module *module, uint64_t pc)
{
	uint64_t end = module->end;

	return pc < end && pc >= module->start && end == module->end;
}

static struct module *find_known(uint64_t pc)
{
	struct module *_Atomic *hint = &hints[(pc >> 16) % NR_HINTS];
	struct module *module = *hint;

	if (module && contains(module, pc))
		return module;
	for (module = modules; module && !contains(module, pc);)
		module = module->next;
	if (module)
		atomic_store_explicit(hint, module, memory_order_release);
	return module;
}

static bool is_loaded(const struct module *module)
{
	return module->is_permanent ||
	       cw_loaded_elf_fingerprint(module->header) == module->fingerprint;
}

static void forget_unloaded(void)
{
	bool any = false;

	for (struct module *module = modules; module; module = module->next) {
		struct cw_record_id record = { .id = module->id };

		if (!module->end || is_loaded(module))
			continue;
		cw_sources_each(module_gone,
		                (struct cw_address_range){ module->start, module->end });
		module->end = 0;
		any = true;
		cw_stream_put(&cw_runtime.process->definitions,
		              CW_DRAFT(CW_RECORD_MODULE_GONE, record), CW_ESSENTIAL);
	}
	if (any) {
		cw_walk_forget_rules();
		cw_modules_nr_unloads++;
	}
}

static struct module *unused_module(void)
{
	for (struct module *module = modules; module; module = module->next)
		if (!module->end)
			return module;

	struct module *batch = cw_runtime_pages(CW_PAGE_BYTES);
	size_t count = CW_PAGE_BYTES / sizeof(*batch);

	if (!batch)
		return NULL;
	for (size_t i = 0; i < count; i++)
		batch[i].next = i + 1 < count ? &batch[i + 1] : modules;
	modules = batch;
	return batch;
}

static void add(const struct link_map *map, bool is_permanent)
{
	struct cw_record_module record;
	struct module *module;
	char path[PATH_MAX];

	if (!cw_loaded_elf_describe(map, &record) || find_known(record.start) ||
	    !(module = unused_module()))
		return;
	record.id = ++cw_runtime.control->last_module;

	size_t length = cw_loaded_elf_path(map, path, sizeof(path) - 1);

	if (!cw_stream_put(&cw_runtime.process->definitions,
	                   CW_DRAFT_WITH(CW_RECORD_MODULE, record, path, length), CW_ESSENTIAL))
		return;
	module->start = record.start;
	module->bias = record.bias;
	module->header = cw_loaded_elf_header(map);
	module->fingerprint = is_permanent ? 0 : cw_loaded_elf_fingerprint(module->header);
	module->id = record.id;
	module->is_permanent = is_permanent;
	module->tables = (struct cw_eh_frame){ .low = (const uint8_t *)record.eh_segment_start,
		                               .high = (const uint8_t *)record.eh_segment_end,
		                               .hdr = (const uint8_t *)record.eh_frame_hdr,
		                               .hdr_address = record.eh_frame_hdr };
	module->end = record.end;
	path[length] = 0;
	cw_sources_each(module_added, map, (struct cw_address_range){ record.start, record.end },
	                path);
}

/* Touches no module's own pages, since another thread may be unmapping them. */
static const struct link_map *search_loaders_list(uint64_t pc)
{
	const struct link_map *map = _r_debug.r_map, *best = NULL;

	for (size_t i = 0; i < MAX_LINK_MAPS && cw_probe_range((uintptr_t)map, sizeof(*map)); i++) {
		if (map->l_addr && cw_loaded_elf_is_nearer(map, best, pc))
			best = map;
		map = map->l_next;
	}
	return best;
}

/* NULL if no module has this address. */
static const struct link_map *ask_loader(uint64_t pc)
{
	struct dl_find_object found;

	if (!_dl_find_object)
		return search_loaders_list(pc);
	return _dl_find_object((void *)pc, &found) ? NULL : found.dlfo_link_map;
}

static struct module *discover(uint64_t pc)
{
	_Atomic uint32_t *lock = &cw_runtime.process->definitions_lock;
	const struct link_map *map = ask_loader(pc);

	if (!map)
		return NULL;
	for (unsigned attempts = 1; *lock || !cw_lock_try(lock); attempts++)
		if (attempts == LOCK_ATTEMPTS)
			return NULL;
	forget_unloaded();
	add(map, false);
	cw_lock_release(lock);
	/* The recorder should open the file before the program can delete it. */
	cw_arena_ring(&cw_runtime.arena);
	return find_known(pc);
}

static struct module *discover_sparingly(uint64_t pc)
{
	if (_dl_find_object)
		return discover(pc);
	if (cw_monotonic_ns() - failed_search_ns < SEARCH_PAUSE_NS)
		return NULL;

	struct module *module = discover(pc);

	if (!module)
		failed_search_ns = cw_monotonic_ns();
	return module;
}

enum cw_tables_found cw_modules_find_tables(uint64_t pc, struct cw_eh_frame *tables)
{
	const struct module *module = find_known(pc);

	if (pc - loader_entry < CW_LOADER_ENTRY_BYTES || pc + 1 == context_entry)
		return CW_TABLES_ROOT;

	const struct cw_new_code *code = module ? NULL : cw_new_code_find(pc);

	if (code) {
		*tables = cw_new_code_tables(code);
		return CW_TABLES_FOUND;
	}
	if (!module || !is_loaded(module))
		module = discover_sparingly(pc);
	if (!module)
		return CW_TABLES_NO_MODULE;
	*tables = module->tables;
	return tables->low ? CW_TABLES_FOUND : CW_TABLES_NONE;
}

void cw_modules_resolve(uint64_t *frames, size_t count)
{
	const struct module *module = NULL;

	for (size_t i = 0; i < count; i++) {
		uint64_t pc = frames[i];

		if (pc < CW_NR_MARKERS || cw_frame_is_python(pc))
			continue;
		/* No call pushed that address, so the byte before it is in another function. */
		pc += pc + 1 == context_entry;
		if (!module || !contains(module, pc))
			module = find_known(pc);
		if (!module)
			module = find_known(pc = cw_new_code_origin(pc));
		frames[i] = module ? cw_frame_in_module(module->id, (uint32_t)(pc - module->bias))
		                   : pc & ~CW_FRAME_IN_MODULE;
	}
}

struct cw_address_range cw_modules_code_around(uint64_t pc)
{
	cw_mask mask = cw_mask_block_all();
	const struct module *module = find_known(pc);

	if (!module)
		module = discover(pc);
	cw_mask_change(SIG_SETMASK, mask);
	return module ? (struct cw_address_range){ module->start, module->end }
	              : (struct cw_address_range){ 0 };
}

uint32_t cw_modules_id_at(uint64_t pc)
{
	cw_mask mask = cw_lock(&cw_runtime.process->definitions_lock);

	forget_unloaded();

	const struct link_map *map = find_known(pc) ? NULL : search_loaders_list(pc);

	if (map)
		add(map, false);

	const struct module *module = find_known(pc);

	cw_unlock(&cw_runtime.process->definitions_lock, mask);
	return module ? module->id : 0;
}

/* Where a function started by makecontext() returns to. */
static uint64_t find_context_entry(void)
{
	uint64_t stack[16] = { 0 };
	ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof(stack) } };
	struct cw_registers registers;

	cw_libc.makecontext(&context, cw_modules_setup, 0);
	cw_registers_of_context(&registers, &context);
	return *(const uint64_t *)registers.value[CW_REG_SP];
}

void cw_modules_find_roots(void)
{
	const Elf64_Ehdr *loader = (const void *)getauxval(AT_BASE);

	if (loader)
		loader_entry = (uintptr_t)loader + loader->e_entry;
	context_entry = find_context_entry();
}

void cw_modules_setup(void)
{
	cw_mask mask = cw_lock(&cw_runtime.process->definitions_lock);

	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		add(map, true);
	cw_unlock(&cw_runtime.process->definitions_lock, mask);
}

CW_EXPORT int dlclose(void *handle)
{
	bool recording = cw_runtime_ready();
	int result = cw_real.dlclose(handle);

	if (recording) {
		cw_mask mask = cw_lock(&cw_runtime.process->definitions_lock);

		forget_unloaded();
		cw_unlock(&cw_runtime.process->definitions_lock, mask);
	}
	return result;
}
