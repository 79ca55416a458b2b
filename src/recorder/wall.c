#include "recorder/wall.h"

#include "recorder/procfs.h"
#include "recorder/remote_stack.h"
#include "recorder/unseen_modules.h"

static bool is_wanted(const struct cw_recorder *recorder, const struct cw_task_thread *thread,
                      uint64_t ns)
{
	return !thread->is_paused && cw_recorder_wants(recorder, thread->image->process, ns);
}

/* Brings `periods` up to `total_ns`, with a sample if that is wanted. */
static void account(struct cw_recorder *recorder, struct cw_task_thread *thread, uint64_t ns,
                    uint64_t *periods, uint64_t total_ns, uint32_t parent, enum cw_marker marker)
{
	uint64_t weight = cw_excess(total_ns / recorder->options->settings.period_ns, *periods);

	*periods += weight;
	if (weight && is_wanted(recorder, thread, ns))
		cw_encode_sample(&recorder->encoder, &thread->blocked.samples, ns,
		                 cw_catalog_stack(&recorder->catalog, parent, marker), weight);
}

static void account_blocked(struct cw_recorder *recorder, struct cw_task_thread *thread,
                            uint64_t ns)
{
	struct cw_blocked_time *blocked = &thread->blocked;
	uint64_t busy_ns = cw_excess(blocked->cpu_ns, blocked->first_cpu_ns) +
	                   cw_excess(blocked->wait_ns, blocked->first_wait_ns);

	account(recorder, thread, ns, &blocked->blocked_periods,
	        cw_excess(ns, thread->start_ns + busy_ns), blocked->stack, CW_MARKER_BLOCKED);
}

/* False if the thread is not blocked. */
static bool look_at_stack(struct cw_recorder *recorder, struct cw_task_thread *thread,
                          const struct cw_thread_schedule *before)
{
	uint64_t frames[CW_MAX_STACK_FRAMES];
	int tid = (int)thread->track.number;
	int count = cw_remote_stack(recorder, thread, frames);
	struct cw_thread_schedule after;

	if (count == -EPERM || count == -EACCES) {
		cw_catalog_problem(
			&recorder->catalog, false,
			"some blocked time has no stack: the kernel does not let the recorder "
			"read the thread. Set kernel.yama.ptrace_scope to 1 or less");
		return false;
	}
	/* If it ran meanwhile, what we read may be half of one stack and half of another. */
	if (count < 0 || !cw_procfs_schedule(thread->image->process->pid, tid, &after) ||
	    after.switches != before->switches)
		return false;
	for (thread->blocked.stack = 0; count--;)
		thread->blocked.stack =
			cw_catalog_stack(&recorder->catalog, thread->blocked.stack, frames[count]);
	return true;
}

static void poll_thread(struct cw_recorder *recorder, struct cw_task_thread *thread,
                        uint64_t modules)
{
	struct cw_blocked_time *blocked = &thread->blocked;
	struct cw_thread_schedule schedule;
	uint64_t ns = cw_recorder_now(recorder);

	if (!cw_procfs_schedule(thread->image->process->pid, (int)thread->track.number, &schedule))
		return;
	if (!blocked->switches)
		blocked->first_wait_ns = schedule.wait_ns;
	if (!blocked->is_asleep || schedule.switches != blocked->switches ||
	    modules != blocked->modules)
		blocked->is_asleep = look_at_stack(recorder, thread, &schedule);
	blocked->switches = schedule.switches;
	blocked->modules = modules;
	blocked->cpu_ns = schedule.cpu_ns;
	blocked->wait_ns = schedule.wait_ns;
	if (blocked->is_asleep || !is_wanted(recorder, thread, ns))
		account_blocked(recorder, thread, ns);
	account(recorder, thread, ns, &blocked->runnable_periods,
	        cw_excess(blocked->wait_ns, blocked->first_wait_ns), 0, CW_MARKER_RUNNABLE);
}

void cw_wall_poll(struct cw_recorder *recorder)
{
	cw_vec_each(process, &recorder->tasks.live) {
		struct cw_task_image *image = cw_process_visible_image(*process);

		if (!image)
			continue;

		uint64_t modules = cw_modules_digest(recorder, image);

		cw_vec_each(thread, &image->threads)
			if ((*thread)->start_ns && !(*thread)->retire_pass)
				poll_thread(recorder, *thread, modules);
	}
}

void cw_wall_settle(struct cw_recorder *recorder, struct cw_task_thread *thread)
{
	struct cw_blocked_time *blocked = &thread->blocked;

	/* Of one that was killed we know only what the polls saw. */
	if (!recorder->options->settings.wall || !thread->start_ns ||
	    (!thread->retire_pass && !thread->image->process->exit_ns && blocked->switches))
		return;
	blocked->cpu_ns = CW_MAX(blocked->cpu_ns, thread->track.cpu_ns);
	account_blocked(recorder, thread, thread->track.end_ns);
}
