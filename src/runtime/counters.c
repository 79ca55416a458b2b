#include "runtime/counters.h"

#include <errno.h>

#include "format/job.h"
#include "runtime/stream.h"

CW_THREAD_LOCAL uint64_t *cw_thread_counters;

static CW_THREAD_LOCAL struct cw_counter_sheet *own_sheet;
static struct cw_counter_sheet *sheets;
static uint64_t *last_counters; /* to share, once there are no more */
static bool uses_base_register;
static uint32_t group;

/* Runs before the runtime's own constructor, when libc has not set `environ` yet. */
__attribute__((constructor(101))) static void find_group(int argc, char **argv, char **envp)
{
	group = (uint32_t)cw_job_find_in(envp).rank + 1;
}

static struct cw_counter_sheet *find_list(void)
{
	_Atomic uint32_t *list_page = &cw_runtime.control->counters.list_page;
	uint32_t page, none = 0;

	if (!*list_page && cw_arena_carve(&cw_runtime.arena, CW_SHEET_LIST_PAGES, &page))
		atomic_compare_exchange_strong(list_page, &none, page);
	return cw_arena_pages(&cw_runtime.arena, *list_page, CW_SHEET_LIST_PAGES);
}

/* A thread still runs the program's code after its last hook, so only the kernel knows. */
static bool is_abandoned(const struct cw_counter_sheet *sheet, uint64_t owner)
{
	return owner >> 32 == cw_runtime.image && sheet->is_idle &&
	       cw_syscall(SYS_tgkill, cw_runtime.process->pid, (uint32_t)owner, 0) == -ESRCH;
}

static struct cw_counter_sheet *reuse_sheet(uint64_t claim)
{
	uint32_t count = CW_MIN(cw_runtime.control->counters.nr_sheets, CW_MAX_COUNTER_SHEETS);

	for (struct cw_counter_sheet *sheet = sheets; sheet < sheets + count; sheet++) {
		if (!sheet->page || sheet->group != group)
			continue;

		uint64_t owner = sheet->owner;

		if ((!owner || is_abandoned(sheet, owner)) &&
		    atomic_compare_exchange_strong(&sheet->owner, &owner, claim)) {
			sheet->is_idle = false;
			return sheet;
		}
	}
	return NULL;
}

static struct cw_counter_sheet *add_sheet(uint64_t claim, uint32_t nr_pages)
{
	struct cw_control *control = cw_runtime.control;
	uint32_t page;

	/* The rest of the arena is for events. */
	if (control->next_page + nr_pages > cw_runtime.arena.nr_pages / 8 * 7)
		return NULL;

	uint32_t index = control->counters.nr_sheets++;

	if (index >= CW_MAX_COUNTER_SHEETS || !cw_arena_carve(&cw_runtime.arena, nr_pages, &page))
		return NULL;
	sheets[index].owner = claim;
	sheets[index].group = group;
	sheets[index].page = page;
	return &sheets[index];
}

static uint64_t *take_sheet(void)
{
	uint64_t claim = (uint64_t)cw_runtime.image << 32 | (uint32_t)cw_syscall(SYS_gettid);
	uint32_t nr_pages = cw_counter_sheet_pages(cw_settings()->max_counters);

	if (!(own_sheet = reuse_sheet(claim)))
		own_sheet = add_sheet(claim, nr_pages);
	return own_sheet ? cw_arena_pages(&cw_runtime.arena, own_sheet->page, nr_pages) : NULL;
}

static void thread_start(void)
{
	if (!sheets)
		return;

	uint64_t *counters = take_sheet();

	if (counters)
		last_counters = counters;
	else if ((counters = last_counters))
		cw_report_problem(true,
		                  "counts may be too low: some threads had to share their "
		                  "counters, for lack of address space. Lower --max-counters");
	cw_thread_counters = counters;
	if (counters && uses_base_register)
		cw_cpu_set_counter_base(counters);
}

static void thread_stop(void)
{
	if (own_sheet)
		own_sheet->is_idle = true;
}

bool cw_counters_adopt_thread(void)
{
	thread_start();
	return cw_thread_counters;
}

const char *cw_counters_begin(bool in_base_register)
{
	if (!sheets)
		sheets = find_list();
	if (!cw_thread_counters && !cw_counters_adopt_thread())
		return "there is no address space for the counters. Lower --max-counters, or see "
		       "ulimit -v and -f";
	if (in_base_register && !uses_base_register && cw_cpu_set_counter_base(cw_thread_counters))
		return "the kernel does not let us set the register that leads to the counters";
	uses_base_register |= in_base_register;
	return NULL;
}

const struct cw_source cw_counters_source = { .thread_start = thread_start,
	                                      .thread_stop = thread_stop };
