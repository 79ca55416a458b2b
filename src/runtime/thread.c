#include "runtime/thread.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runtime/events.h"
#include "runtime/lock.h"
#include "runtime/modules.h"
#include "runtime/pacer.h"
#include "runtime/real.h"
#include "runtime/signals.h"
#include "runtime/source.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

/* With no limit on the main stack, reads deeper than this are probed. */
#define MAIN_STACK_BYTES (64u << 20)

extern void *__libc_stack_end;

CW_THREAD_LOCAL struct cw_thread *cw_self;
CW_THREAD_LOCAL bool cw_starts_own_threads;

/* Outside struct cw_thread, so that they outlive a fork. */
static CW_THREAD_LOCAL uint64_t stack_low, stack_high;
static CW_THREAD_LOCAL bool has_ended;

static pthread_key_t end_key;

/* A guard page, the signal stack, then the struct. */
static struct cw_thread *map_thread(void)
{
	uint8_t *pages =
		cw_runtime_pages(CW_PAGE_BYTES + CW_SIGNAL_STACK_BYTES + sizeof(struct cw_thread));

	if (!pages)
		return NULL;

	struct cw_thread *thread = (void *)(pages + CW_PAGE_BYTES + CW_SIGNAL_STACK_BYTES);

	if (cw_syscall(SYS_madvise, pages, CW_PAGE_BYTES, MADV_GUARD_INSTALL))
		cw_syscall(SYS_mprotect, pages, CW_PAGE_BYTES, PROT_NONE);
	cw_syscall(SYS_madvise, thread, sizeof(*thread), MADV_WIPEONFORK);
	return thread;
}

static struct cw_thread *take_thread(void)
{
	struct cw_process *process = cw_runtime.process;
	cw_mask mask = cw_lock(&process->pool_lock);
	struct cw_thread *thread = process->idle_threads;

	if (thread)
		process->idle_threads = thread->next_idle;
	cw_unlock(&process->pool_lock, mask);
	if (thread)
		memset(thread, 0, sizeof(*thread));
	else if (!(thread = map_thread()))
		cw_report_problem(true,
		                  "a thread was not recorded: the process has no memory left");
	return thread;
}

static void release_thread(struct cw_thread *thread)
{
	struct cw_process *process = cw_runtime.process;
	cw_mask mask = cw_lock(&process->pool_lock);

	thread->next_idle = process->idle_threads;
	process->idle_threads = thread;
	cw_unlock(&process->pool_lock, mask);
}

static void describe(struct cw_thread *thread, enum cw_record_kind kind)
{
	struct cw_record_thread record = { .tid = thread->tid,
		                           .handle = pthread_self(),
		                           .cpu_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) };
	struct rusage usage = { 0 };

	cw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
	record.switches = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
	cw_syscall(SYS_prctl, PR_GET_NAME, record.name);
	cw_stream_put(&thread->samples, CW_DRAFT(kind, record), CW_ESSENTIAL);
}

/* Call with every signal blocked. `mask` is the program's; the real one to set is returned. */
static cw_mask begin(struct cw_thread *thread, cw_mask mask)
{
	thread->tid = (int32_t)cw_syscall(SYS_gettid);
	thread->id = ++cw_runtime.control->last_thread;
	thread->samples = (struct cw_stream){ .kind = CW_STREAM_SAMPLES, .thread = thread->id };
	cw_lane_open(&thread->lanes[0], CW_STREAM_EVENTS, thread->id);
	cw_lane_open(&thread->lanes[1], CW_STREAM_NESTED_EVENTS, thread->id);
	cw_lane_open(&thread->calls, CW_STREAM_CALLS, thread->id);
	thread->walker.find_tables = cw_modules_find_tables;
	thread->walker.stack_low = stack_low;
	thread->walker.stack_high = stack_high;
	describe(thread, CW_RECORD_THREAD);
	cw_self = thread;
	pthread_setspecific(end_key, thread);
	mask = cw_signals_thread_start(mask);
	cw_sources_each(thread_start);
	return mask;
}

static void end(void *value)
{
	struct cw_thread *thread = value;

	/* Stay for the last round, so that the program's own destructors are recorded. */
	if (++thread->nr_destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
		pthread_setspecific(end_key, thread);
		return;
	}
	if (!thread->tid)
		return;

	cw_mask mask = cw_mask_block_all();

	cw_sources_each(thread_stop);
	cw_self = NULL;
	has_ended = true;
	cw_lane_close(&thread->lanes[0]);
	cw_lane_close(&thread->lanes[1]);
	cw_lane_close(&thread->calls);
	describe(thread, CW_RECORD_THREAD_END);
	cw_stream_close(&thread->samples);
	if (thread->call_stacks)
		cw_syscall(SYS_munmap, thread->call_stacks, sizeof(*thread->call_stacks));
	if (cw_signals_thread_stop(thread))
		release_thread(thread);
	cw_mask_change(SIG_SETMASK, mask);
}

void cw_thread_setup(void)
{
	struct rlimit limit = { MAIN_STACK_BYTES, 0 };

	pthread_key_create(&end_key, end);
	cw_syscall(SYS_getrlimit, RLIMIT_STACK, &limit);
	stack_high = (uintptr_t)__libc_stack_end;
	stack_low = stack_high - CW_MIN(limit.rlim_cur, MAIN_STACK_BYTES) / 4 * 3;
}

void cw_thread_begin_first(void)
{
	cw_mask mask = cw_mask_block_all();
	struct cw_thread *thread = cw_self ? memset(cw_self, 0, sizeof(*cw_self)) : take_thread();

	cw_mask_change(SIG_SETMASK, thread ? begin(thread, mask) : mask);
}

struct cw_thread *cw_thread_current(void)
{
	if (!cw_runtime_ready())
		return NULL;
	if (!cw_self && !has_ended && !cw_runtime_is_borrowed())
		cw_thread_begin_first();
	return cw_self;
}

void cw_thread_settle(void)
{
	if (!cw_self)
		return;

	cw_mask mask = cw_mask_block_all();

	cw_sources_each(settle);
	describe(cw_self, CW_RECORD_THREAD);
	if (!cw_self->lanes[0].busy)
		cw_lane_settle(&cw_self->lanes[0]);
	if (cw_self->calls.nr_abandoned)
		cw_lane_settle(&cw_self->calls);
	cw_mask_change(SIG_SETMASK, mask);
}

static __attribute__((noinline)) void begin_created(struct cw_thread *thread)
{
	cw_mask mask = cw_mask_block_all() | thread->inherited_mask;

	/* A signal handler that ran first may have had the thread taken on already. */
	if (cw_self) {
		cw_mask_change(SIG_SETMASK, mask & ~thread->inherited_mask);
		return;
	}
	/* glibc puts the thread's descriptor, less than a page, at the top of its stack. */
	stack_high = (uintptr_t)pthread_self();
	stack_low = stack_high - thread->stack_bytes + 2 * (uint64_t)CW_PAGE_BYTES;
	cw_mask_change(SIG_SETMASK, begin(thread, mask));
}

/* Both end in a tail call, so the thread's stack looks as it would without us. */
static void *run_posix_thread(void *value)
{
	struct cw_thread *thread = value;

	begin_created(thread);
	return thread->start.posix(thread->argument);
}

static int run_c11_thread(void *value)
{
	struct cw_thread *thread = value;

	begin_created(thread);
	return thread->start.c11(thread->argument);
}

static struct cw_thread *prepare(const pthread_attr_t *attributes, void *argument)
{
	CW_KEEP_ERRNO;
	struct cw_thread *thread = cw_runtime_ready() ? take_thread() : NULL;
	pthread_attr_t defaults;

	if (!thread)
		return NULL;
	pthread_attr_init(&defaults);
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &thread->stack_bytes);
	pthread_attr_destroy(&defaults);
	thread->argument = argument;
	thread->is_own = cw_starts_own_threads;
	thread->role = &cw_pacer ? cw_pacer.thread_is_created() : 0;
	thread->inherited_mask = cw_signals_inherited_mask(attributes);
	return thread;
}

static int create_posix_thread(pthread_t *handle, const pthread_attr_t *attributes,
                               void *(*start)(void *), void *argument)
{
	struct cw_thread *thread = prepare(attributes, argument);

	if (!thread)
		return cw_real.pthread_create(handle, attributes, start, argument);
	thread->start.posix = start;

	int result = cw_real.pthread_create(handle, attributes, run_posix_thread, thread);

	if (result)
		release_thread(thread);
	return result;
}

CW_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                             void *(*start)(void *), void *argument)
{
	if (!cw_runtime_ready() || !cw_settings()->traces_pthreads)
		return create_posix_thread(handle, attributes, start, argument);
	cw_span_enter(CW_CATEGORY_PTHREAD, "pthread_create");

	int result = create_posix_thread(handle, attributes, start, argument);

	cw_span_leave();
	return result;
}

CW_EXPORT int thrd_create(thrd_t *handle, thrd_start_t start, void *argument)
{
	struct cw_thread *thread = prepare(NULL, argument);

	if (!thread)
		return cw_real.thrd_create(handle, start, argument);
	thread->start.c11 = start;

	int result = cw_real.thrd_create(handle, run_c11_thread, thread);

	if (result != thrd_success)
		release_thread(thread);
	return result;
}
