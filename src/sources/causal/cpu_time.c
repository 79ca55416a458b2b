#include "sources/causal/cpu_time.h"

#include "runtime/next_function.h"

/* The process's total grows in steps, since all its threads share that word. */
#define STEP_NS (32 * CW_NS_PER_US)

struct cpu_clock {
	_Atomic uint64_t hidden_ns, shown_ns;
};

static struct cpu_clock process_clock;
static CW_THREAD_LOCAL struct cpu_clock thread_clock;

CW_NEXT_FUNCTION(clock_gettime);

void cw_cpu_time_hide(uint64_t ns)
{
	uint64_t before_ns =
		atomic_fetch_add_explicit(&thread_clock.hidden_ns, ns, memory_order_relaxed);
	uint64_t nr_steps = (before_ns + ns) / STEP_NS - before_ns / STEP_NS;

	if (nr_steps)
		process_clock.hidden_ns += nr_steps * STEP_NS;
}

void cw_cpu_time_start_process(void)
{
	process_clock.hidden_ns = process_clock.shown_ns = 0;
}

void cw_cpu_time_start_thread(void)
{
	thread_clock.hidden_ns = thread_clock.shown_ns = 0;
}

/* A pause is hidden only once it is over, and the clock must not run backwards then. */
static uint64_t show(struct cpu_clock *own, uint64_t real_ns)
{
	uint64_t ns = cw_excess(real_ns, own->hidden_ns), shown_ns = own->shown_ns;

	while (shown_ns < ns && !atomic_compare_exchange_weak(&own->shown_ns, &shown_ns, ns))
		continue;
	return CW_MAX(ns, shown_ns);
}

CW_EXPORT int clock_gettime(clockid_t id, struct timespec *now)
{
	int result = CW_NEXT(clock_gettime)(id, now);

	if (!result && (id == CLOCK_THREAD_CPUTIME_ID || id == CLOCK_PROCESS_CPUTIME_ID))
		*now = cw_timespec_of(
			show(id == CLOCK_THREAD_CPUTIME_ID ? &thread_clock : &process_clock,
		             cw_timespec_ns(*now)));
	return result;
}

CW_EXPORT clock_t clock(void)
{
	struct timespec now;

	if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now))
		return -1;
	return (clock_t)(cw_timespec_ns(now) / (CW_NS_PER_S / CLOCKS_PER_SEC));
}
