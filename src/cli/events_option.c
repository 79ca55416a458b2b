#include "cli/events_option.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "format/perf_event.h"

#define SOFTWARE(id, how)                                                \
	{                                                                \
		PERF_COUNT_SW_##id, 0, PERF_TYPE_SOFTWARE, CW_READ_##how \
	}
#define HARDWARE(id)                                      \
	{                                                 \
		PERF_COUNT_HW_##id, 0, PERF_TYPE_HARDWARE \
	}

static const struct {
	const char *name, *alias;
	struct cw_event event;
} known[] = {
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS, FAULTS) },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN, MINOR_FAULTS) },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ, MAJOR_FAULTS) },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES, SWITCHES) },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS, PERF) },
	{ "task-clock", "", SOFTWARE(TASK_CLOCK, CPU_TIME) },
	{ "cpu-clock", "", SOFTWARE(CPU_CLOCK, CPU_TIME) },
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", "", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES) },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", "", HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
};

/* Such as L1-dcache-load-misses. Each list is in the order of the kernel's numbers. */
static bool find_cache_event(const char *name, struct cw_event *event)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
		                              "iTLB",      "branch",    "node" };
	static const char *const endings[][3] = { { "loads", "stores", "prefetches" },
		                                  { "load-misses", "store-misses",
		                                    "prefetch-misses" } };
	char candidate[48];

	for (uint64_t cache = 0; cache < CW_COUNT(caches); cache++) {
		for (uint64_t result = 0; result < CW_COUNT(endings); result++) {
			for (uint64_t access = 0; access < CW_COUNT(*endings); access++) {
				snprintf(candidate, sizeof(candidate), "%s-%s", caches[cache],
				         endings[result][access]);
				*event = (struct cw_event){ cache | access << 8 | result << 16,
					                    .type = PERF_TYPE_HW_CACHE };
				if (!strcmp(candidate, name))
					return true;
			}
		}
	}
	return false;
}

static bool find_event(const char *name, struct cw_event *event)
{
	for (size_t i = 0; *name && i < CW_COUNT(known); i++) {
		*event = known[i].event;
		if (!strcmp(name, known[i].name) || !strcmp(name, known[i].alias))
			return true;
	}
	/* The processor's own code for one, as in r01c2. */
	if (*name == 'r' && name[1] && strlen(name) <= 17 &&
	    !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")]) {
		*event = (struct cw_event){ strtoull(name + 1, NULL, 16), .type = PERF_TYPE_RAW };
		return true;
	}
	return find_cache_event(name, event);
}

/* What follows the name: "/period=N/", as perf has it, or just "/N". 0 if it is neither. */
static uint64_t parse_period(const char *text)
{
	char *end;

	text += cw_text_starts_with(text, "/period=") ? strlen("/period=") : 1;

	uint64_t period = *text >= '1' && *text <= '9' ? strtoull(text, &end, 10) : 0;

	return period && period < UINT32_MAX && !end[*end == '/'] ? period : 0;
}

static int check_event(const struct cw_event *event, const struct cw_run_settings *settings,
                       struct cw_error *error)
{
	if (event->period && (event->is_in_kernel || event->reading == CW_READ_CPU_TIME))
		return cw_fail(error, "--events: %s can only be totalled; %s", event->name,
		               event->is_in_kernel ? "--wall shows where threads block"
		                                   : "--sample sets the rate for time");
	if (event->period && (!settings->period_ns || !cw_kernel_is_at_least(6, 1)))
		return cw_fail(error,
		               "--events: sampling on %s needs Linux 6.1, and --sample must be on",
		               event->name);
	if (!event->period && settings->no_regions)
		return cw_fail(
			error,
			"--events: %s is totalled by region, and --no-trace leaves those out",
			event->name);
	if (!event->period && event->reading != CW_READ_PERF)
		return 0;

	struct cw_event counted = *event;

	counted.period = 0;

	int fd = cw_perf_counter_open(&counted, 0);

	if (fd >= 0)
		return close(fd);
	return cw_fail(error, "--events: %s cannot be counted: %s", event->name,
	               fd != -EACCES && fd != -EPERM
	                       ? "this machine has no such counter, as is usual in a virtual one"
	               : event->is_in_kernel
	                       ? "it needs kernel.perf_event_paranoid at 1 or less"
	                       : "perf events are not allowed (see `causeway doctor`)");
}

static int add_event(const char *text, struct cw_run_settings *settings, struct cw_error *error)
{
	size_t length = strcspn(text, "/");
	struct cw_event event;
	char name[sizeof(event.name)];

	snprintf(name, sizeof(name), "%.*s", (int)length, text);
	if (!find_event(name, &event))
		return cw_fail(error,
		               "--events: \"%.200s\" is none of perf's software, hardware, cache "
		               "or raw events, "
		               "such as page-faults, cycles, LLC-load-misses or r01c2",
		               text);
	memcpy(event.name, name, sizeof(name));
	event.is_in_kernel = event.type == PERF_TYPE_SOFTWARE &&
	                     (event.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
	                      event.config == PERF_COUNT_SW_CPU_MIGRATIONS);
	if (text[length] && !(event.period = parse_period(text + length)))
		return cw_fail(error,
		               "--events: expected %s/N, for a sample every N, not \"%.200s\"",
		               name, text);
	for (const struct cw_event *other = settings->events;
	     other < settings->events + settings->nr_events; other++)
		if (!strcmp(other->name, name) && !other->period == !event.period)
			return cw_fail(error, "--events: %s is given twice", name);
	if (settings->nr_events == CW_MAX_EVENTS)
		return cw_fail(error, "--events takes at most %u events", CW_MAX_EVENTS);
	settings->events[settings->nr_events++] = event;
	return check_event(&event, settings, error);
}

int cw_choose_events(const char *list, struct cw_run_settings *settings, struct cw_error *error)
{
	int result = 0;

	while (!result && *(list += strspn(list, ", "))) {
		char *text = cw_strndup(list, strcspn(list, ", "));

		result = add_event(text, settings, error);
		list += strlen(text);
		free(text);
	}
	return result;
}
