#include "runtime/patcher.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "runtime/connection.h"
#include "runtime/loaded_elf.h"
#include "runtime/modules.h"
#include "runtime/source.h"
#include "runtime/stream.h"

/* Of a 32-bit offset, less some slack. */
#define REACH ((UINT64_C(1) << 31) - (1u << 20))
#define LOWEST_ADDRESS 0x10000u
#define SEARCH_STEP (256u << 10)

static const struct cw_plan_client *client;

static size_t plan_bytes(const struct cw_plan *plan)
{
	return plan->payload.offset + plan->payload.bytes;
}

/* 0 unless it can be had in [low, high). With no `wish`, the kernel chooses. */
static uint64_t try_place(uint64_t wish, uint64_t size, uint64_t low, uint64_t high)
{
	long got =
		cw_syscall(SYS_mmap, wish, size, PROT_READ | PROT_WRITE,
	                   MAP_PRIVATE | MAP_ANONYMOUS | (wish ? MAP_FIXED_NOREPLACE : 0), -1, 0);

	if (got < 0)
		return 0;
	if ((uint64_t)got >= low && got + size <= high)
		return (uint64_t)got;
	cw_syscall(SYS_munmap, got, size);
	return 0;
}

/* Above an executable is its heap, so places there are tried last, and from the far end. */
static uint64_t map_near(uint64_t start, uint64_t end, uint64_t size)
{
	uint64_t low = CW_MAX(cw_excess(end, REACH), LOWEST_ADDRESS), high = start + REACH;
	uint64_t place = try_place(0, size, low, high);

	for (uint64_t top = start; !place && top >= low + size; top = cw_excess(top, SEARCH_STEP))
		place = try_place(top - size, size, low, high);
	for (uint64_t top = high; !place && top >= end + size; top -= SEARCH_STEP)
		place = try_place(top - size, size, low, high);
	return place;
}

static void add_to(void *field, size_t size, uint64_t amount)
{
	uint64_t value = 0;

	memcpy(&value, field, size);
	value += amount;
	memcpy(field, &value, size);
}

static bool write_code(const struct cw_new_code *code, const uint64_t *values)
{
	const struct cw_plan *plan = code->plan;

	memcpy((void *)code->start, cw_plan_items(plan, plan->code), plan->code.bytes);
	cw_plan_each(struct cw_plan_fixup, fixup, plan, fixups)
		add_to((void *)(code->start + fixup->at), fixup->kind == CW_FIXUP_VALUE_64 ? 8 : 4,
	               fixup->kind == CW_FIXUP_TO_MODULE ? code->bias - code->start
	                                                 : values[fixup->value]);
	return !cw_syscall(SYS_mprotect, code->start, code->end - code->start,
	                   PROT_READ | PROT_EXEC);
}

static bool is_as_planned(const struct cw_plan *plan, uint64_t bias, struct cw_address_range text)
{
	cw_plan_each(struct cw_plan_edit, edit, plan, edits)
	{
		uint64_t address = bias + edit->address;

		if (address < text.start || address + edit->size > text.end ||
		    memcmp((const void *)address, edit->old_bytes, edit->size) != 0)
			return false;
	}
	return true;
}

/* One segment at a time: what lies between two may be anything. */
static bool protect_edits(const struct cw_new_code *code, int more)
{
	struct cw_address_range segment = { 0 };

	cw_plan_each(struct cw_plan_edit, edit, code->plan, edits)
	{
		uint64_t address = code->bias + edit->address;

		if (address >= segment.start && address < segment.end)
			continue;
		segment = cw_loaded_elf_segment(code->map, address);

		uint64_t page = segment.start - segment.start % CW_PAGE_BYTES;

		if (cw_syscall(SYS_mprotect, page, segment.end - page,
		               cw_loaded_elf_protection(code->map, address) | more))
			return false;
	}
	return true;
}

static bool write_edits(const struct cw_new_code *code)
{
	bool is_writable = protect_edits(code, PROT_WRITE);

	cw_plan_each(struct cw_plan_edit, edit, code->plan, edits)
	{
		uint8_t *bytes = (uint8_t *)(code->bias + edit->address);

		if (is_writable)
			memcpy(bytes, edit->new_bytes, edit->size);
		if (is_writable && edit->leads_to_new_code)
			add_to(bytes + edit->size - 4, 4, code->start - code->bias);
	}
	protect_edits(code, 0);
	return is_writable;
}

/* Returns why it could not be, or NULL. */
static const char *apply(const struct cw_plan *plan, const struct link_map *map,
                         struct cw_address_range text)
{
	uint64_t size = cw_round_up(plan->code.bytes, CW_PAGE_BYTES), bias = map->l_addr;
	uint64_t values[CW_MAX_PLAN_VALUES] = { 0 };

	if (!is_as_planned(plan, bias, text))
		return "its code differs from its file's, as under a debugger";

	uint64_t start = map_near((bias + plan->module_start) & ~(uint64_t)(CW_PAGE_BYTES - 1),
	                          bias + plan->module_end, size);
	struct cw_new_code code = {
		start, start + size, start + plan->eh_frame_hdr, plan, map, bias
	};

	if (!start)
		return "there is no free memory near it";
	if (!client->prepare(&code, values) || !write_code(&code, values) ||
	    !cw_new_code_add(code) || !write_edits(&code))
		return "the system refused memory, or forbids changing code";
	return NULL;
}

static void report(bool events_lost, const char *path, const char *obstacle)
{
	char text[PATH_MAX + 128];

	stpcpy(stpcpy(stpcpy(text, path), " was not patched: "), obstacle);
	cw_report_problem(events_lost, text);
}

static void patch(const struct link_map *map)
{
	struct cw_record_module module;
	const struct cw_plan *plan = NULL;
	char path[PATH_MAX];

	if (!cw_loaded_elf_describe(map, &module))
		return;
	if (client->module_starts)
		client->module_starts(map);
	path[cw_loaded_elf_path(map, path, sizeof(path) - 1)] = 0;
	/* The vDSO has no file. */
	if (*path != '/')
		return;

	int fd = (int)cw_syscall(SYS_open, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	int result = cw_connection_ask_plan(cw_modules_id_at(module.start), module.is_executable,
	                                    fd < 0 ? -1 : fd, &plan);
	const char *obstacle = result ? "the recorder gave no answer" : NULL;

	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	if (plan)
		obstacle = apply(plan, map, (struct cw_address_range){ module.start, module.end });
	if (obstacle && !(cw_runtime.control->gate & CW_GATE_FINISHED))
		report(true, path, obstacle);
}

void cw_patcher_setup(void)
{
	client = cw_plan_clients[cw_settings()->plan_kind % CW_NR_PLAN_KINDS];
	for (const struct link_map *map = _r_debug.r_map; client && map; map = map->l_next)
		patch(map);
}

static void library_starts(const struct link_map *map, bool is_late)
{
	if (client && is_late)
		patch(map);
}

/* Only a library's start-up code tells of it in time, and a sample has found one that has none. */
static void module_added(const struct link_map *map, struct cw_address_range text, const char *path)
{
	if (client && !cw_loaded_elf_value(map, DT_INIT))
		report(false, path,
		       "dlopen() brought it, and it was linked without start-up files");
}

static void module_gone(struct cw_address_range text)
{
	struct cw_new_code code;

	if (!client || !cw_new_code_remove(text.start, &code))
		return;
	if (client->gone)
		client->gone(&code);
	cw_syscall(SYS_munmap, code.start, code.end - code.start);
	cw_syscall(SYS_munmap, code.plan, plan_bytes(code.plan));
}

const struct cw_source cw_patcher_source = { .library_starts = library_starts,
	                                     .module_added = module_added,
	                                     .module_gone = module_gone };
