#include "sources/functions/chores.h"

#include <errno.h>

#include "runtime/counters.h"
#include "runtime/lock.h"
#include "runtime/signals.h"
#include "sources/functions/hooks.h"
#include "sources/functions/returns.h"

struct chore {
	void (*task)(struct chore *chore);
	struct cw_call_lane *lane;
	uint64_t argument, result;
};

CW_THREAD_LOCAL bool cw_is_in_chore;

static void run_task(void *context)
{
	CW_KEEP_ERRNO;
	struct chore *chore = context;

	chore->task(chore);
}

static void keep_vectors(const siginfo_t *chore, const ucontext_t *unused)
{
	cw_call_keeping_vectors(run_task, (void *)chore);
}

static uint64_t do_chore(void (*task)(struct chore *), struct cw_call_lane *lane, uint64_t argument)
{
	struct chore chore = { task, lane, argument };
	struct cw_thread *thread = cw_self;

	if (cw_is_in_chore)
		return 0;

	cw_mask mask = cw_mask_block_all();

	cw_is_in_chore = true;
	if (thread && thread->tid &&
	    (uintptr_t)thread - cw_cpu_stack_pointer() >= CW_SIGNAL_STACK_BYTES)
		cw_call_on_stack((const siginfo_t *)&chore, NULL, keep_vectors, thread);
	else
		cw_call_keeping_vectors(run_task, &chore);
	cw_is_in_chore = false;
	cw_mask_change(SIG_SETMASK, mask);
	return chore.result;
}

static void adopt_thread(struct chore *chore)
{
	struct cw_thread *thread = cw_thread_current();
	struct cw_function_calls *calls = thread ? cw_runtime_pages(sizeof(*calls)) : NULL;

	if (!calls) {
		cw_count_dropped(thread ? 1 : 0);
		return;
	}
	calls->stack_low = thread->walker.stack_low;
	calls->stack_bytes = thread->walker.stack_high - thread->walker.stack_low;
	for (size_t i = 0; i < CW_COUNT(calls->lanes); i++) {
		cw_lane_open(&calls->lanes[i].events, CW_STREAM_FUNCTIONS + i, thread->id);
		calls->lanes[i].calls = calls->first_calls[i];
		calls->lanes[i].capacity = CW_MIN(CW_FIRST_OPEN_CALLS, cw_call_limits.depth);
	}
	chore->result = (uintptr_t)(thread->functions = calls);
}

struct cw_function_calls *cw_chore_adopt_thread(void)
{
	return (struct cw_function_calls *)do_chore(adopt_thread, NULL, 0);
}

static void find_counters(struct chore *chore)
{
	chore->result = cw_counters_adopt_thread();
}

bool cw_chore_find_counters(void)
{
	return do_chore(find_counters, NULL, 0);
}

static void put_word(struct chore *chore)
{
	chore->result = cw_lane_put_word(&chore->lane->events, cw_word_type(chore->argument),
	                                 cw_word_name(chore->argument));
}

bool cw_chore_put_word(struct cw_call_lane *lane, uint32_t type, uint32_t name)
{
	const struct cw_control *control = cw_runtime.control;

	/* Dropping is meant to be cheap. */
	if (cw_settings()->drop_when_full && !lane->events.stream.block &&
	    control->backlog_bytes > (int64_t)cw_settings()->backlog_budget_bytes) {
		cw_count_dropped(1);
		return false;
	}
	return do_chore(put_word, lane, cw_word(type, name, 0));
}

static void deepen(struct chore *chore)
{
	struct cw_call_lane *lane = chore->lane;
	struct cw_open_call *calls = cw_runtime_pages(CW_MAX_SPAN_DEPTH * sizeof(*calls));

	if (!calls)
		return;
	lane->calls = memcpy(calls, lane->calls, lane->capacity * sizeof(*calls));
	lane->capacity = CW_MIN(CW_MAX_SPAN_DEPTH, cw_call_limits.depth);
	chore->result = true;
}

bool cw_chore_deepen(struct cw_call_lane *lane)
{
	bool is_done = lane->capacity == CW_FIRST_OPEN_CALLS && do_chore(deepen, lane, 0);

	if (!is_done)
		cw_count_dropped(1);
	return is_done;
}

static void recover(struct chore *chore)
{
	struct cw_lane *events = &chore->lane->events;
	struct cw_record_id record = { .id = events->depth };

	cw_lane_put(events, CW_DRAFT(CW_RECORD_DEPTH, record), CW_ESSENTIAL);
	/* So long ago that the next word comes with the time in full. */
	events->last_ticks = UINT64_C(1) << 63;
}

void cw_chore_recover(struct cw_call_lane *lane)
{
	do_chore(recover, lane, 0);
}

static void add_return(struct chore *chore)
{
	chore->result = cw_returns_add(chore->argument);
}

uint64_t cw_chore_add_return(uint64_t address)
{
	return do_chore(add_return, NULL, address);
}
