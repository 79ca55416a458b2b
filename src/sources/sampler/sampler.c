/*
 * The thread's CPU clock is the truth; signals only say where the thread is. Each sample is
 * weighted by the CPU time that is still unaccounted for, so late, merged and missing signals
 * cost precision and never time.
 */
#include "sources/sampler/sampler.h"

#include <errno.h>
#include <sys/resource.h>

#include "runtime/events.h"
#include "runtime/loaded_elf.h"
#include "runtime/modules.h"
#include "runtime/pacer.h"
#include "runtime/signals.h"
#include "sources/sampler/triggers.h"

/* More than this between two signals is either a long system call or a blocked signal. */
#define SUSPECT_GAP_NS (100 * CW_NS_PER_MS)
#define PATIENCE_NS (60 * CW_NS_PER_MS)

static CW_THREAD_LOCAL struct {
	uint64_t accounted_ns; /* of the thread's CPU time */
	uint64_t kernel_ns;    /* written as CW_MARKER_KERNEL so far */
	uint64_t patience_ns;  /* the CPU time until which a tick in the kernel is expected */
	uint64_t cost_ticks;   /* spent in the handler, and not yet reported */
	enum cw_trigger trigger;
	uint32_t stack_request; /* the last of `causeway ctl stacks` that it has answered */
	bool is_young;          /* has had no signal yet */
} state;

/*
 * CPU time that ended threads left unaccounted for. The first tick of a later thread takes it:
 * such ticks are a fair sample of the time that threads spend before their first period is up.
 */
static _Atomic uint64_t leftover_ns;

/* CPU time while recording was off, not yet told to the recorder. */
static _Atomic uint64_t unwanted_ns;

/* What one signal stands for, in periods. */
struct weights {
	uint64_t user, kernel;
};

static bool is_in_experiment(void)
{
	return &cw_pacer && cw_pacer.is_on();
}

/* `cost_ticks` is 0 for a sample that had no signal of its own. */
static void write_sample(struct cw_record_sample record, const uint64_t *frames, size_t count)
{
	if (record.weight &&
	    !cw_stream_put(&cw_self->samples,
	                   CW_DRAFT_WITH(CW_RECORD_SAMPLE, record, frames, count * sizeof(*frames)),
	                   CW_NEVER_WAIT))
		cw_count_dropped(1);
}

static __attribute__((noinline)) size_t take_stack(const ucontext_t *context, uint64_t *frames)
{
	struct cw_stack_scratch scratch;
	struct cw_registers registers;

	cw_registers_of_context(&registers, context);

	size_t count =
		cw_stack_take(&cw_self->walker, &registers, &scratch, CW_STACK_OF_SAMPLE, frames);

	cw_modules_resolve(frames, count);
	return count;
}

static __attribute__((noinline)) void write_frames(enum cw_record_kind kind, uint32_t id,
                                                   const ucontext_t *context)
{
	CW_KEEP_ERRNO;
	uint64_t frames[CW_MAX_STACK_FRAMES];
	struct cw_record_id record = { .id = id };
	size_t size = take_stack(context, frames) * sizeof(*frames);

	if (!cw_stream_put(&cw_self->samples, CW_DRAFT_WITH(kind, record, frames, size),
	                   CW_NEVER_WAIT))
		cw_count_dropped(1);
}

static void write_stack(uint64_t ticks, struct weights weights, const ucontext_t *context)
{
	uint64_t frames[CW_MAX_STACK_FRAMES];
	size_t count = take_stack(context, frames + 1);
	struct cw_record head = { .ticks = ticks };
	uint32_t cost = (uint32_t)state.cost_ticks | 1;

	frames[0] = CW_MARKER_KERNEL;
	state.cost_ticks = 0;
	write_sample((struct cw_record_sample){ head, (uint32_t)weights.user, cost }, frames + 1,
	             count);
	write_sample((struct cw_record_sample){ head, (uint32_t)weights.kernel,
	                                        weights.user ? 0 : cost },
	             frames, count + 1);
	cw_pace(sample, frames + 1, count, (uint32_t)(weights.user + weights.kernel));
}

/* Takes the whole periods out of what is due. */
static uint64_t take_periods(uint64_t due_ns, bool in_kernel)
{
	uint64_t period_ns = cw_settings()->period_ns, weight = due_ns / period_ns;

	state.accounted_ns += weight * period_ns;
	state.kernel_ns += in_kernel ? weight * period_ns : 0;
	return weight;
}

/* The same, out of time that the threads have pooled. */
static uint64_t take_shared(_Atomic uint64_t *pool_ns)
{
	uint64_t period_ns = cw_settings()->period_ns, taken_ns = atomic_exchange(pool_ns, 0);

	*pool_ns += taken_ns % period_ns;
	return taken_ns / period_ns;
}

static void write_marker(enum cw_marker marker, uint64_t due_ns)
{
	uint64_t frame = marker, weight = take_periods(due_ns, marker == CW_MARKER_KERNEL);

	write_sample((struct cw_record_sample){ .weight = (uint32_t)weight }, &frame, 1);
}

/* The recorder needs even this, to tell whether any thread goes unsampled. */
static void write_off(uint64_t cpu_ns)
{
	uint64_t period_ns = cw_settings()->period_ns, frame = CW_MARKER_NONE;

	unwanted_ns += cw_excess(cpu_ns, state.accounted_ns);
	state.accounted_ns = cpu_ns;
	if (unwanted_ns >= PATIENCE_NS + period_ns)
		write_sample(
			(struct cw_record_sample){ .weight = (uint32_t)take_shared(&unwanted_ns) },
			&frame, 1);
}

/* Of a long gap, writes what the kernel cannot have used as unsampled. Returns the rest. */
static uint64_t set_aside_unsampled(uint64_t cpu_ns)
{
	uint64_t due_ns = cw_excess(cpu_ns, state.accounted_ns);
	struct rusage usage = { 0 };

	if (due_ns < SUSPECT_GAP_NS + 2 * cw_settings()->period_ns)
		return due_ns;
	cw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);

	uint64_t kernel_ns = cw_excess(cw_timeval_ns(usage.ru_stime), state.kernel_ns);

	/* The kernel's split of the time is itself sampled, so only a clear case counts. */
	if (kernel_ns < due_ns / 2)
		write_marker(CW_MARKER_UNSAMPLED, due_ns - kernel_ns);
	return cw_excess(cpu_ns, state.accounted_ns);
}

static struct weights weigh_perf_signal(uint64_t cpu_ns)
{
	struct weights weights = { 0 };

	/* The event is a little fast, and runs on while a hypervisor has taken the CPU away. */
	if (cpu_ns < state.accounted_ns)
		return weights;
	set_aside_unsampled(cpu_ns);
	weights.user = take_periods(cw_settings()->period_ns, false);

	uint64_t missed_ns = cw_excess(cpu_ns, state.accounted_ns);

	/*
	 * Periods missed in the kernel wait for a tick there to show whose they are. In a thread
	 * that gets no such ticks they went to interrupts, which hit whatever is running.
	 */
	if (cpu_ns > state.patience_ns || missed_ns > SUSPECT_GAP_NS / 2)
		weights.kernel = take_periods(missed_ns, true);
	return weights;
}

static struct weights weigh_tick(uint64_t cpu_ns, bool in_kernel)
{
	uint64_t weight = state.is_young ? take_shared(&leftover_ns) : 0;

	if (in_kernel)
		weight += take_periods(set_aside_unsampled(cpu_ns), true);
	else if (state.trigger == CW_TRIGGER_TIMER)
		weight += take_periods(cw_excess(cpu_ns, state.accounted_ns), false);
	if (!in_kernel)
		return (struct weights){ .user = weight };
	/* The more kernel ticks there have been, the more likely is another. */
	state.patience_ns =
		CW_MIN(CW_MAX(state.patience_ns, cpu_ns) + PATIENCE_NS, cpu_ns + 16 * PATIENCE_NS);
	return (struct weights){ .kernel = weight };
}

/* Much of the CPU time goes to pauses, so a signal stands only for its own period. */
static struct weights weigh_in_experiment(uint64_t cpu_ns, const siginfo_t *info, bool in_kernel)
{
	uint64_t weight = cw_pacer.is_pausing() ? 0 : cw_trigger_periods(info, state.trigger);

	state.accounted_ns += weight * cw_settings()->period_ns;
	write_off(CW_MAX(cpu_ns, state.accounted_ns));
	return in_kernel ? (struct weights){ .kernel = weight }
	                 : (struct weights){ .user = weight };
}

static void take_sample(uint64_t ticks, const siginfo_t *info, const ucontext_t *context)
{
	bool is_tick = cw_trigger_of(info) == CW_TRIGGER_TIMER;
	bool in_kernel = is_tick && cw_context_left_kernel(context);

	if (cw_unlikely(cw_runtime.control->has_left_perf) && is_tick &&
	    state.trigger == CW_TRIGGER_PERF) {
		cw_triggers_disarm_thread();
		state.trigger = cw_triggers_arm_thread();
	}
	if (is_tick && !in_kernel && !state.is_young && state.trigger == CW_TRIGGER_PERF)
		return;

	CW_KEEP_ERRNO;
	uint64_t cpu_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct weights weights = { 0 };

	if (cw_gate_is_open() && is_in_experiment())
		weights = weigh_in_experiment(cpu_ns, info, in_kernel);
	else if (cw_gate_is_open())
		weights = is_tick ? weigh_tick(cpu_ns, in_kernel) : weigh_perf_signal(cpu_ns);
	else if (cw_runtime.control->gate & CW_GATE_FINISHED)
		cw_triggers_disarm_thread();
	else
		write_off(cpu_ns);
	if (state.is_young)
		cw_triggers_after_first_signal();
	state.is_young = false;
	if (weights.user || weights.kernel)
		write_stack(ticks, weights, context);
}

static void on_signal(const siginfo_t *info, const ucontext_t *context)
{
	uint64_t ticks = cw_ticks();

	if (cw_unlikely(state.stack_request != cw_runtime.control->nr_stack_requests)) {
		state.stack_request = cw_runtime.control->nr_stack_requests;
		write_frames(CW_RECORD_LIVE_STACK, state.stack_request, context);
	}
	if (cw_trigger_of(info) == CW_TRIGGER_EVENT) {
		if (&cw_pacer)
			cw_pacer.counter_is_touched(cw_trigger_event(info), cw_context_pc(context));
		else if (cw_gate_is_open())
			write_frames(CW_RECORD_EVENT_SAMPLE, cw_trigger_event(info), context);
		return;
	}
	take_sample(ticks, info, context);
	/* The pacer may have paused. */
	state.cost_ticks = cw_gate_is_open() && !is_in_experiment()
	                           ? state.cost_ticks + (cw_ticks() - ticks)
	                           : 0;
}

static bool is_ours(const siginfo_t *info)
{
	return cw_trigger_of(info) != CW_TRIGGER_NONE;
}

/* Its runtime takes every signal by system calls of its own, and would die of ours. */
static bool is_go_without_libc(void)
{
	const struct link_map *program = _r_debug.r_map;

	return !cw_loaded_elf_imports(program, "__libc_start_main") &&
	       !cw_loaded_elf_imports(program, "sigaction") &&
	       cw_loaded_elf_has_text(program, "runtime.sigtramp");
}

static void start(void)
{
	static const struct cw_signal_client client = { is_ours, on_signal };

	leftover_ns = 0;
	unwanted_ns = 0;
	if (!cw_settings()->period_ns || cw_runtime.control->gate & CW_GATE_FINISHED)
		return;
	if (!cw_signal_client && is_go_without_libc())
		cw_report_problem(true,
		                  "a Go program was not sampled: it does not use libc. Build it "
		                  "with CGO_ENABLED=1 and -ldflags=-linkmode=external");
	else if (cw_signals_claim(&client))
		cw_triggers_start();
	else
		cw_report_problem(true, "a process was not sampled: it may not handle SIGTRAP");
}

static void thread_start(void)
{
	state = (__typeof__(state)){ .is_young = true,
		                     .stack_request = cw_runtime.control->nr_stack_requests };
	if (!cw_signal_client)
		return;
	state.trigger = cw_triggers_arm_thread();
	state.accounted_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	state.patience_ns = state.accounted_ns + PATIENCE_NS;
	if (!state.trigger)
		cw_report_problem(true, "a thread was not sampled: it could not have a timer. "
		                        "Raise the limit on pending signals (ulimit -i)");
}

static void settle_at(uint64_t cpu_ns)
{
	if (!cw_gate_is_open() || is_in_experiment())
		write_off(cpu_ns);
	else if (state.trigger == CW_TRIGGER_PERF)
		write_marker(CW_MARKER_KERNEL, set_aside_unsampled(cpu_ns));
}

static void settle(void)
{
	if (state.trigger)
		settle_at(cw_clock_ns(CLOCK_THREAD_CPUTIME_ID));
}

static void thread_stop(void)
{
	if (!state.trigger)
		return;

	uint64_t cpu_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	settle_at(cpu_ns);
	/* More than that was not lost between ticks; the recorder shows it as unsampled. */
	if (cpu_ns < state.accounted_ns + SUSPECT_GAP_NS)
		leftover_ns += cw_excess(cpu_ns, state.accounted_ns);
	cw_triggers_disarm_thread();
}

const struct cw_source cw_sampler_source = {
	.start = start,
	.thread_start = thread_start,
	.thread_stop = thread_stop,
	.settle = settle,
};
