#include "sources/causal/coz.h"

#include <sys/mman.h>

#include "format/perf_event.h"
#include "runtime/stream.h"
#include "sources/causal/pace.h"

#define MAX_WATCHPOINTS 4u

/* Each lives on through its page, so the program never meets a descriptor. */
static CW_THREAD_LOCAL struct {
	void *page;
	struct cw_coz_counter *counter;
} watchpoints[MAX_WATCHPOINTS];

CW_EXPORT void *_coz_get_counter(int type, const char *name);
CW_EXPORT void _coz_add_delays(void);
CW_EXPORT void _coz_pre_block(void);
CW_EXPORT void _coz_post_block(int was_woken);

static void describe(struct cw_coz_counter *counter, int type, const char *name)
{
	uint32_t needed = (uint32_t)(counter - cw_board->coz_counters) + 1;
	size_t length = strlen(name), kept = CW_MIN(length, sizeof(counter->name) - 1);

	memcpy(counter->name, name + length - kept, kept);
	counter->type = (uint32_t)type;
	cw_board->has_coz_latency |= type != CW_COZ_THROUGHPUT;
	for (uint32_t known = cw_board->nr_coz_counters; known < needed;)
		if (atomic_compare_exchange_weak(&cw_board->nr_coz_counters, &known, needed))
			break;
}

void *_coz_get_counter(int type, const char *name)
{
	if (!cw_runtime_ready() || !cw_board || !name || type < CW_COZ_THROUGHPUT ||
	    type > CW_COZ_END)
		return NULL;

	uint64_t key = cw_hash_bytes(name, strlen(name)) << 2 | (uint64_t)type;

	for (size_t i = 0; i < CW_MAX_COZ_COUNTERS; i++) {
		struct cw_coz_counter *counter = &cw_board->coz_counters[i];
		uint64_t found = 0;

		if (atomic_compare_exchange_strong(&counter->key, &found, key))
			describe(counter, type, name);
		if (!found || found == key)
			return counter;
	}
	cw_report_problem(true, "some of coz.h's progress points were left out: there may be 256");
	return NULL;
}

void _coz_add_delays(void)
{
	cw_pace_mark(CW_CALLER);
}

void _coz_pre_block(void)
{
	cw_pace_turn(CW_CALLER, true);
}

void _coz_post_block(int was_woken)
{
	cw_pace_turn(CW_CALLER, false);
}

static void *open_watchpoint(struct cw_coz_counter *counter, uint32_t index)
{
	int fd = cw_perf_watchpoint_open(&counter->count, index);
	long page =
		fd < 0 ? fd
		       : cw_syscall(SYS_mmap, NULL, CW_PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);

	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	return page < 0 ? NULL : (void *)page;
}

void cw_coz_watch_latency(bool is_wanted)
{
	uint32_t nr_counters = CW_MIN(cw_board->nr_coz_counters, CW_MAX_COZ_COUNTERS), used = 0;

	for (size_t i = 0; !is_wanted && i < MAX_WATCHPOINTS && watchpoints[i].page; i++) {
		cw_syscall(SYS_munmap, watchpoints[i].page, CW_PAGE_BYTES);
		watchpoints[i].page = NULL;
	}
	for (uint32_t i = 0; is_wanted && cw_board->has_coz_latency && i < nr_counters; i++) {
		struct cw_coz_counter *counter = &cw_board->coz_counters[i];

		if (counter->type != CW_COZ_BEGIN && counter->type != CW_COZ_END)
			continue;
		if (used < MAX_WATCHPOINTS && !watchpoints[used].page) {
			watchpoints[used].counter = counter;
			watchpoints[used].page = open_watchpoint(counter, used);
		}
		if (used == MAX_WATCHPOINTS || !watchpoints[used++].page) {
			cw_board->lacks_watchpoints = true;
			return;
		}
	}
}

void cw_coz_counter_is_touched(uint32_t watchpoint, uintptr_t site)
{
	struct cw_coz_counter *counter = watchpoints[watchpoint % MAX_WATCHPOINTS].counter;
	uint64_t pause_ns = cw_pace_mark_in_handler(site);

	if (counter)
		counter->late_ns += pause_ns;
}

void cw_coz_thread_start(void)
{
	memset(watchpoints, 0, sizeof(watchpoints));
}
