#include "sources/causal/causal.h"

#include "format/job.h"
#include "runtime/gate.h"
#include "runtime/stream.h"
#include "runtime/thread.h"
#include "sources/causal/blocking.h"
#include "sources/causal/coz.h"
#include "sources/causal/cpu_time.h"
#include "sources/causal/gpu.h"
#include "sources/causal/shares.h"
#include "sources/causal/wrappers.h"

static bool spans_hosts;

/* Runs before the runtime's own constructor, when libc has not set `environ` yet. */
__attribute__((constructor(101))) static void prepare(int argc, char **argv, char **envp)
{
	spans_hosts = cw_job_spans_hosts(envp);
	cw_next_functions_resolve();
}

static void start(void)
{
	cw_cpu_time_start_process();
	if (cw_runtime.is_forked)
		return;

	struct cw_causal_pages *pages =
		cw_arena_pages(&cw_runtime.arena, cw_settings()->causal_page, CW_CAUSAL_PAGES);

	if (pages) {
		cw_shares_setup(pages->kinds);
		cw_board = &pages->board;
		cw_board->spans_hosts |= spans_hosts;
	} else if (cw_settings()->causal_page) {
		cw_report_problem(
			true, "a process took no part in the experiments: it has no memory left");
	}
}

static void thread_start(void)
{
	cw_thread_is_paused |= cw_self->is_own;
	cw_cpu_time_start_thread();
	cw_blocking_start_thread();
	cw_coz_thread_start();
	cw_pace_thread_start();
}

static void thread_stop(void)
{
	cw_pace_wake(0, (const void *)pthread_self());
	if (cw_board)
		cw_coz_watch_latency(false);
}

static void settle(void)
{
	if (!cw_runtime_is_borrowed())
		cw_pace_wake(0, CW_ANY_DESCRIPTOR);
}

static void module_added(const struct link_map *map, struct cw_address_range code, const char *path)
{
	cw_shares_add_module(code, path);
}

const struct cw_source cw_causal_source = { .start = start,
	                                    .thread_start = thread_start,
	                                    .thread_stop = thread_stop,
	                                    .settle = settle,
	                                    .module_added = module_added };

static void wait_begins(struct cw_paced_call *call)
{
	cw_pace_call_begins(call, CW_WAITS_FOR_THREAD, NULL);
}

static void wait_ends(struct cw_paced_call *call)
{
	cw_pace_call_ends(call, CW_WAITS_FOR_THREAD, NULL, NULL);
}

const struct cw_pacer cw_pacer = {
	.mark = cw_pace_mark,
	.turn = cw_pace_turn,
	.wait_begins = wait_begins,
	.wait_ends = wait_ends,
	.thread_is_created = cw_threads_note_creation,
	.futex = cw_futex_call,
	.is_on = cw_pace_is_on,
	.is_pausing = cw_pace_is_pausing,
	.sample = cw_pace_sample,
	.counter_is_touched = cw_coz_counter_is_touched,
	.gpu_call_begins = cw_gpu_call_begins,
	.gpu_work_is_awaited = cw_gpu_work_is_awaited,
	.gpu_call_ends = cw_gpu_call_ends,
	.gpu_work_is_done = cw_gpu_work_is_done,
};
