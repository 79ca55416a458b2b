#include "sources/events/events.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "format/perf_event.h"
#include "runtime/events.h"
#include "runtime/values.h"

/* Regions nested deeper get no totals. */
#define MAX_DEPTH 1024u

typedef int64_t reading[CW_MAX_EVENTS];

static CW_THREAD_LOCAL struct {
	/* An event lives on through its page, so the program never meets a descriptor. */
	const volatile struct perf_event_mmap_page *pages[CW_MAX_EVENTS];
	reading *starts; /* by the region's depth */
} state;

static uint32_t keys, nr_totalled;

static void report_once(const char *text)
{
	static _Atomic bool has_told;

	if (!atomic_exchange(&has_told, true))
		cw_report_problem(true, text);
}

static void start(void)
{
	const struct cw_run_settings *settings = cw_settings();
	char list[CW_MAX_EVENTS * sizeof(settings->events->name)], *end = list;

	nr_totalled = 0;
	for (uint32_t i = 0; i < CW_MIN(settings->nr_events, CW_MAX_EVENTS); i++) {
		cw_values_fact(CW_EVENT_FACT, settings->events[i].name);
		if (!settings->events[i].period)
			end = stpcpy(nr_totalled++ ? stpcpy(end, ",") : end,
			             settings->events[i].name);
	}
	cw_runtime.totals_events = nr_totalled;
	if (nr_totalled)
		keys = cw_values_keys(list);
}

static const void *open_event(const struct cw_event *event, uint32_t index)
{
	int fd = cw_perf_counter_open(event, index);
	long page =
		fd < 0 ? fd
		       : cw_syscall(SYS_mmap, NULL, CW_PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);

	if (fd >= 0)
		cw_syscall(SYS_close, fd);
	if (page < 0)
		report_once("a thread could not open its perf events, so --events lacks its share. "
		            "Raise the "
		            "limit on locked memory (ulimit -l), or ask for fewer events");
	return page < 0 ? NULL : (const void *)page;
}

/* A forked child has inherited no event, but has its own copy of the starts. */
static void thread_start(void)
{
	const struct cw_run_settings *settings = cw_settings();

	for (uint32_t i = 0; i < CW_MIN(settings->nr_events, CW_MAX_EVENTS); i++)
		if (settings->events[i].period ? settings->period_ns
		                               : settings->events[i].reading == CW_READ_PERF)
			state.pages[i] = open_event(&settings->events[i], i);
}

static void thread_stop(void)
{
	for (size_t i = 0; i < CW_MAX_EVENTS; i++)
		if (state.pages[i])
			cw_syscall(SYS_munmap, state.pages[i], CW_PAGE_BYTES);
	if (state.starts)
		cw_syscall(SYS_munmap, state.starts, MAX_DEPTH * sizeof(reading));
	memset(&state, 0, sizeof(state));
}

/* As the kernel's header describes. A software event's page is brought up to date at each switch.
 */
static int64_t read_page(const volatile struct perf_event_mmap_page *page, bool is_hardware)
{
	uint32_t sequence;
	int64_t count;

	do {
		sequence = page->lock;
		atomic_signal_fence(memory_order_seq_cst);
		count = page->offset;

		uint32_t index = page->index, unused_bits = 64 - page->pmc_width;

		if (is_hardware && page->cap_user_rdpmc && index)
			count += (int64_t)(cw_cpu_counter(index - 1) << unused_bits) >> unused_bits;
		else if (is_hardware)
			report_once("--events could not read a counter: the processor has too few, "
			            "or reading "
			            "them is switched off (/sys/devices/cpu/rdpmc). Totals are too "
			            "low");
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != sequence);
	return count;
}

static void read_all(int64_t *counts)
{
	const struct cw_run_settings *settings = cw_settings();
	struct rusage usage = { .ru_minflt = -1 };

	for (uint32_t i = 0; i < CW_MIN(settings->nr_events, CW_MAX_EVENTS); i++) {
		const struct cw_event *event = &settings->events[i];

		if (event->period)
			continue;
		if (event->reading != CW_READ_PERF && event->reading != CW_READ_CPU_TIME &&
		    usage.ru_minflt < 0)
			cw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
		if (event->reading == CW_READ_PERF)
			*counts++ = state.pages[i] ? read_page(state.pages[i],
			                                       event->type != PERF_TYPE_SOFTWARE)
			                           : 0;
		else if (event->reading == CW_READ_CPU_TIME)
			*counts++ = (int64_t)cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		else if (event->reading == CW_READ_SWITCHES)
			*counts++ = usage.ru_nvcsw + usage.ru_nivcsw;
		else
			*counts++ = (event->reading == CW_READ_MAJOR_FAULTS ? 0 : usage.ru_minflt) +
			            (event->reading == CW_READ_MINOR_FAULTS ? 0 : usage.ru_majflt);
	}
}

/* Where the innermost region's first counts are kept; NULL if it gets no totals. */
static int64_t *starts_of_innermost(void)
{
	const struct cw_lane *lane = cw_self && cw_self->tid ? cw_self->lanes : NULL;

	if (!lane || lane->busy || lane->depth > MAX_DEPTH || !cw_lane_innermost_is_recorded(lane))
		return NULL;
	if (!state.starts)
		state.starts = cw_runtime_pages(MAX_DEPTH * sizeof(reading));
	return state.starts ? state.starts[lane->depth - 1] : NULL;
}

void cw_events_region_begins(void)
{
	int64_t *starts = starts_of_innermost();

	if (starts) {
		/* So that the fault for a new page of ours comes before the reading. */
		*(volatile int64_t *)starts = 0;
		read_all(starts);
	}
}

void cw_events_region_ends(void)
{
	const int64_t *starts = starts_of_innermost();
	reading counts = { 0 };

	if (!starts)
		return;
	read_all(counts);
	for (uint32_t i = 0; i < nr_totalled; i++)
		counts[i] -= starts[i];
	cw_values_attach(&(struct cw_values){ keys, nr_totalled, counts });
}

const struct cw_source cw_events_source = {
	.start = start,
	.thread_start = thread_start,
	.thread_stop = thread_stop,
};
