#include "recorder/sleeps.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "format/hindrances.h"
#include "recorder/procfs.h"
#include "recorder/remote_stack.h"
#include "recorder/unseen_modules.h"
#include "recorder/values.h"

/* A short run needs frequent looks to have enough of them, and a long one does not. */
#define MIN_INTERVAL_NS (10 * CW_NS_PER_MS)
#define MAX_INTERVAL_NS (100 * CW_NS_PER_MS)
#define LOOKS_PER_RUN 100u
/* It uses at most this share of a core. */
#define CPU_SHARE 100u
/* A sleep that was seen stands for those that were missed, but for no more intervals than this. */
#define MAX_INTERVALS 8u
/* The word of a lock that has waiters, in glibc and in Rust. A read-write lock's may be 1 more. */
#define CONTENDED 2u
#define NOT_NOTED CW_NR_SLEEP_KINDS

/* What it waits for is in the recording itself. pthread_join() sleeps on the thread's id. */
static bool awaits_child(const struct cw_task_image *image, const struct cw_system_call *call)
{
	if (call->number == SYS_futex)
		cw_vec_each(thread, &image->threads)
			if ((*thread)->track.number &&
			    (*thread)->track.number == call->arguments[2])
				return true;
	return call->number == SYS_wait4 || call->number == SYS_waitid;
}

/* The runtime's wait for room in the arena, which the recording tells of already. */
static bool awaits_recorder(const struct cw_task_image *image, const struct cw_system_call *call)
{
	if (call->number == SYS_futex && call->arguments[1] == FUTEX_WAIT)
		cw_vec_each(mapping, &image->mappings)
			if (call->pc >= mapping->start && call->pc < mapping->end)
				return strstr(mapping->file->path, "/libcauseway-runtime");
	return false;
}

/* Where only the stack can tell a lock from a condition, it is left to the reader. */
static unsigned kind_of(const struct cw_task_thread *thread, const struct cw_system_call *call)
{
	const struct cw_record_python *python = &thread->image->python;
	bool is_futex = call->number == SYS_futex;
	int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
	uint32_t value = (uint32_t)call->arguments[2];

	if (awaits_recorder(thread->image, call))
		return NOT_NOTED;
	/* The interpreter's other locks are semaphores on the heap or on a stack. */
	if (is_futex && call->arguments[0] >= python->state_start &&
	    call->arguments[0] < python->state_end)
		return CW_SLEEP_FOR_GIL;
	if (is_futex &&
	    (operation == FUTEX_LOCK_PI || (operation == FUTEX_WAIT && value == CONTENDED)))
		return CW_SLEEP_FOR_LOCK;
	if (is_futex && (value & ~1u) == CONTENDED)
		return CW_SLEEP_FOR_OTHER;
	return (int32_t)thread->track.number == thread->image->process->pid &&
	                       !awaits_child(thread->image, call)
	               ? CW_SLEEP_FOR_OTHER
	               : NOT_NOTED;
}

/* A thread that wakes meanwhile may tear its stack. Then the last whole one of that sleep stands
 * in. */
static void find_stack(struct cw_recorder *recorder, struct cw_task_thread *thread,
                       const struct cw_system_call *call)
{
	struct cw_sleep_watch *watch = &thread->sleep;
	uint64_t frames[CW_MAX_STACK_FRAMES];
	int count = cw_remote_stack_in_call(recorder, thread, call, frames);
	struct cw_system_call after;

	if (watch->sp != call->sp || watch->pc != call->pc)
		watch->stack = 0;
	watch->sp = call->sp;
	watch->pc = call->pc;
	if (cw_procfs_system_call(thread->image->process->pid, (int)thread->track.number, &after) ||
	    after.sp != call->sp || after.pc != call->pc)
		return;
	for (watch->stack = 0; count--;)
		watch->stack = cw_catalog_stack(&recorder->catalog, watch->stack, frames[count]);
}

static void look_again(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	struct cw_sleep_watch *watch = &thread->sleep;
	struct cw_system_call call;
	int result = cw_procfs_system_call(thread->image->process->pid, (int)thread->track.number,
	                                   &call);

	/* Each refusal may be logged. */
	thread->image->refuses_looks = result == -EPERM || result == -EACCES;
	watch->is_asleep = !result;
	watch->kind = result ? NOT_NOTED : kind_of(thread, &call);
	if (watch->kind != NOT_NOTED)
		find_stack(recorder, thread, &call);
}

/* True if it is awake. */
static bool poll_thread(struct cw_recorder *recorder, struct cw_task_thread *thread,
                        uint64_t modules)
{
	struct cw_sleep_watch *watch = &thread->sleep;
	struct cw_thread_schedule schedule;
	uint64_t ns = cw_recorder_now(recorder);

	watch->slept_ns = 0;
	if (!cw_procfs_schedule(thread->image->process->pid, (int)thread->track.number, &schedule))
		return false;
	if (!watch->is_asleep || schedule.switches != watch->switches || modules != watch->modules)
		look_again(recorder, thread);
	watch->switches = schedule.switches;
	watch->modules = modules;
	if (!watch->is_asleep)
		return !thread->image->refuses_looks;

	/* The scheduler's own totals give the amount, and the look says what it was for. */
	uint64_t awake_ns =
		cw_excess(schedule.cpu_ns, thread->blocked.first_cpu_ns) + schedule.wait_ns;

	watch->ns = ns;
	watch->slept_ns = cw_excess(ns, thread->start_ns + awake_ns + watch->accounted_ns);
	watch->accounted_ns += watch->slept_ns;
	return false;
}

static void note_sleep(struct cw_recorder *recorder, const struct cw_task_thread *thread,
                       uint64_t most_ns, bool is_covered)
{
	const struct cw_sleep_watch *watch = &thread->sleep;

	if (watch->kind == NOT_NOTED || !watch->slept_ns || thread->is_paused ||
	    !cw_recorder_wants(recorder, thread->image->process, watch->ns))
		return;

	const char *name = is_covered && watch->kind == CW_SLEEP_FOR_OTHER
	                           ? CW_COVERED_SLEEP_NAME
	                           : cw_sleep_names[watch->kind];

	cw_put_note(recorder, thread->track.id, watch->ns,
	            cw_catalog_name(&recorder->catalog, CW_CATEGORY_REGION, name), watch->stack,
	            CW_SLEEP_KEY, (int64_t)CW_MIN(watch->slept_ns, most_ns));
	/* Like a metric, it is no event that the user asked for. */
	recorder->encoder.nr_events--;
}

uint64_t cw_sleeps_poll(struct cw_recorder *recorder, uint64_t now_ns)
{
	uint64_t cpu_before_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t most_ns =
		MAX_INTERVALS * CW_MAX(now_ns - recorder->sleeps.last_ns, MIN_INTERVAL_NS);
	CW_VEC(struct cw_task_thread *) asleep = { 0 };
	bool is_any_awake = false;

	cw_vec_each(process, &recorder->tasks.live) {
		struct cw_task_image *image = cw_process_visible_image(*process);

		if (!image)
			continue;

		uint64_t modules = cw_modules_digest(recorder, image);

		cw_vec_each(thread, &image->threads) {
			if (!(*thread)->start_ns || (*thread)->retire_pass || image->refuses_looks)
				continue;
			if (poll_thread(recorder, *thread, modules))
				is_any_awake = true;
			else
				cw_vec_push(&asleep, *thread);
		}
	}
	cw_vec_each(thread, &asleep)
		note_sleep(recorder, *thread, most_ns, is_any_awake);
	cw_vec_free(&asleep);

	/* The first look into a library copies its tables, so the lesser of two costs is the usual.
	 */
	uint64_t cost_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
	uint64_t interval_ns =
		CW_MIN(CW_MAX(now_ns / LOOKS_PER_RUN, MIN_INTERVAL_NS), MAX_INTERVAL_NS);

	interval_ns = CW_MAX(interval_ns, CPU_SHARE * CW_MIN(cost_ns, recorder->sleeps.cost_ns));
	recorder->sleeps.last_ns = now_ns;
	recorder->sleeps.cost_ns = cost_ns;
	/* Uneven, so as not to keep step with a program that wakes regularly. */
	return now_ns + interval_ns / 2 + cw_hash_u64(now_ns) % interval_ns;
}
