/* Threads that do not run side by side: for a lock, for the GIL, or for lack of work. */
#include <math.h>

#include "analysis/findings_rules.h"

/* Less of it may be two threads that only hand over to each other. */
#define MIN_PARALLEL_NS (30 * CW_NS_PER_MS)

static char *title_at(const char *title, const struct cw_finding *finding)
{
	return *finding->function ? cw_format("%s in %s", title, cw_brief(finding->function).text)
	                          : cw_strdup(title);
}

static struct cw_finding *add_sleep(struct cw_inquiry *inquiry, enum cw_sleep_kind kind,
                                    const char *rule, const char *title, const char *reason)
{
	const struct cw_sleep_total *sleep = &inquiry->threads.sleeps[kind];
	struct cw_finding *finding =
		cw_add_host_finding(inquiry, rule, sleep->elapsed_ns, inquiry->threads.busy_ns);

	if (!finding)
		return NULL;
	/* Spans of the GIL's waits have no stacks, and those who wait are those who work. */
	if (!cw_place_at_stacks(inquiry, finding, &sleep->stacks).frame && kind == CW_SLEEP_FOR_GIL)
		cw_place_at_stacks(inquiry, finding, &inquiry->threads.work);
	finding->title = title_at(title, finding);
	finding->evidence = cw_format("%s %s %s waited about %s in all, during %s of work.", reason,
	                              cw_text_count(sleep->nr_threads).text,
	                              cw_text_plural(sleep->nr_threads, "thread", "threads"),
	                              cw_text_duration(sleep->total_ns).text,
	                              cw_text_duration(inquiry->threads.busy_ns).text);
	return finding;
}

/* Such as in malloc() or printf(), where the program's own code has no lock to see. */
static const char *locking_function(const struct cw_inquiry *inquiry)
{
	const struct cw_trace *trace = inquiry->trace;
	uint32_t stack =
		(uint32_t)cw_heaviest_entry(&inquiry->threads.sleeps[CW_SLEEP_FOR_LOCK].stacks).key;
	const char *name = NULL;

	for (; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_function *function = cw_stack_function(trace, stack);

		if (!function->marker &&
		    !cw_text_starts_with(
			    cw_text_basename(trace->modules.items[function->module].path),
			    "libc.so"))
			break;
		name = function->marker || function->lacks_symbol ? NULL : function->name;
	}
	return stack && name && !strstr(name, "lock") ? name : NULL;
}

static void find_contended_lock(struct cw_inquiry *inquiry)
{
	struct cw_finding *finding = add_sleep(inquiry, CW_SLEEP_FOR_LOCK, "contended-lock",
	                                       "Threads queue for a contended lock",
	                                       "Only one thread at a time can hold it.");
	const char *function = finding ? locking_function(inquiry) : NULL;

	if (function)
		finding->advice = cw_format("The lock is inside %s: call that less often, or use a "
		                            "version that keeps its state for each thread.",
		                            cw_brief(function).text);
	else if (finding)
		finding->advice =
			cw_format("Do less while holding the lock, or give each thread its own "
		                  "data and combine "
		                  "them at the end.%s",
		                  cw_trace_has_category(inquiry->trace, CW_CATEGORY_PTHREAD)
		                          ? ""
		                          : " `causeway run --trace pthread` times every wait for "
		                            "every lock.");
}

static void find_gil(struct cw_inquiry *inquiry)
{
	struct cw_finding *finding = add_sleep(
		inquiry, CW_SLEEP_FOR_GIL, "gil", "Python threads take turns holding the GIL",
		"Only the thread that has the GIL can run Python code.");

	if (finding)
		finding->advice = cw_strdup("Use processes instead of threads "
		                            "(ProcessPoolExecutor, multiprocessing), or "
		                            "move the loop into code that releases the GIL, such "
		                            "as NumPy's or Numba's.");
}

void cw_add_serial_phase(struct cw_inquiry *inquiry, const struct cw_map *stacks,
                         uint64_t serial_ns, uint32_t width, const char *when)
{
	struct cw_finding *finding = width > 1 && 5 * serial_ns > inquiry->threads.busy_ns
	                                     ? cw_add_host_finding(inquiry, "serial-phase",
	                                                           serial_ns - serial_ns / width,
	                                                           inquiry->threads.busy_ns)
	                                     : NULL;

	if (!finding)
		return;

	struct cw_heaviest place = cw_place_at_stacks(inquiry, finding, stacks);
	char *most = place.frame ? cw_format(" %.0f%% of that is in %s.",
	                                     cw_share(place.weight, place.total),
	                                     cw_brief_frame(inquiry, place.frame).text)
	                         : cw_strdup("");

	finding->title = title_at("Only one core works during a serial phase", finding);
	finding->evidence =
		cw_format("One thread works alone for %s, %s.%s On %u cores it would take %s.",
	                  cw_text_duration(serial_ns).text, when, most, width,
	                  cw_text_duration(serial_ns / width).text);
	finding->advice = cw_strdup("Share this work among the threads too, or overlap it with the "
	                            "parallel part. Until then, more cores will help little.");
	free(most);
}

static void find_serial_phase(struct cw_inquiry *inquiry)
{
	const struct cw_thread_time *threads = &inquiry->threads;
	uint32_t width = (uint32_t)lround(threads->width);

	if (!threads->serial_stacks.count ||
	    threads->parallel_ns < CW_MAX(MIN_PARALLEL_NS, threads->serial_ns / 30))
		return;

	char *when = cw_format("whereas %u run side by side at other times", width);

	cw_add_serial_phase(inquiry, &threads->serial_stacks, threads->serial_ns,
	                    inquiry->nr_cores ? CW_MIN(width, inquiry->nr_cores) : width, when);
	free(when);
}

void cw_find_in_threads(struct cw_inquiry *inquiry)
{
	size_t count = inquiry->findings->count;

	find_contended_lock(inquiry);
	find_gil(inquiry);
	/* One that holds a lock for long runs alone too. */
	if (count == inquiry->findings->count)
		find_serial_phase(inquiry);
}
