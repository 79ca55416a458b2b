#include "sources/functions/functions.h"

#include "runtime/counters.h"
#include "runtime/lock.h"
#include "sources/functions/chores.h"
#include "sources/functions/compiler_hooks.h"
#include "sources/functions/escapes.h"
#include "sources/functions/hooks.h"
#include "sources/functions/returns.h"

#define PROBE_ROUNDS 8u
#define PROBE_CALLS 200u

/* The least time for a round of calls, into a block that the recorder never sees. */
static uint64_t time_probe(struct cw_lane *lane)
{
	struct cw_block *block = cw_runtime_pages(CW_PAGE_BYTES);
	const struct cw_stream stream = lane->stream;
	uint64_t least_ns = UINT64_MAX, last_ticks = lane->last_ticks;

	if (!block)
		return 0;
	for (unsigned round = 0; round < PROBE_ROUNDS; round++) {
		lane->stream.block = block;
		lane->stream.cursor = block->records;
		lane->stream.limit = block->records + cw_block_capacity(0);
		lane->last_ticks = cw_ticks();

		uint64_t start_ns = cw_monotonic_ns();

		for (unsigned call = 0; call < PROBE_CALLS; call++)
			cw_traced_probe();

		uint64_t round_ns = cw_monotonic_ns() - start_ns;

		least_ns = CW_MIN(least_ns, round_ns);
	}
	lane->stream = stream;
	lane->last_ticks = last_ticks;
	cw_syscall(SYS_munmap, block, CW_PAGE_BYTES);
	return least_ns;
}

static void tell_cost_of_call(void)
{
	struct cw_function_calls *calls =
		cw_self && cw_self->functions ? cw_self->functions : cw_chore_adopt_thread();
	struct cw_record_id record = { .id = cw_name_define(CW_CATEGORY_REGION,
		                                            CW_CALL_COST_FACT) };
	char digits[20], *first = digits + sizeof(digits);

	if (!calls || !record.id)
		return;

	cw_mask mask = cw_mask_block_all();
	uint64_t ns = time_probe(&calls->lanes[0].events) / PROBE_CALLS;

	cw_mask_change(SIG_SETMASK, mask);
	for (; ns; ns /= 10)
		*--first = (char)('0' + ns % 10);
	cw_define(CW_DRAFT_WITH(CW_RECORD_FACT, record, first,
	                        (size_t)(digits + sizeof(digits) - first)));
}

static bool set_up(void)
{
	const struct cw_run_settings *settings = cw_settings();

	cw_call_limits.depth = settings->max_call_depth ? settings->max_call_depth : UINT32_MAX;
	cw_call_limits.calls = settings->max_timed_calls;
	if (cw_call_limits.calls && !(cw_call_limits.nr_timed = cw_runtime_pages(
					      settings->max_counters * sizeof(uint64_t))))
		return false;
	cw_vectors_measure();
	/* That one takes the CFA for the stack pointer, whatever the tables say. */
	if (!cw_returns_setup(!cw_escapes_plain_libunwind()))
		return false;
	cw_escapes_setup();
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		cw_escapes_watch(map);
	tell_cost_of_call();
	return true;
}

/* A process in which nothing is traced stays as it is. */
static bool prepare(const struct cw_new_code *code, uint64_t values[CW_MAX_PLAN_VALUES])
{
	if (!cw_return_index && !set_up())
		return false;
	if (code->plan->uses_counters && cw_counters_begin(false))
		return false;
	if (code->plan->payload.bytes)
		cw_compiler_hooks_take(code->map);
	values[CW_TRACE_VALUE_HOOK] = (uintptr_t)cw_traced_entry;
	return true;
}

static void module_starts(const struct link_map *map)
{
	if (cw_return_index)
		cw_escapes_watch(map);
}

static void module_gone(struct cw_address_range code)
{
	if (cw_return_index)
		cw_escapes_forget(code);
}

static void settle(void)
{
	struct cw_function_calls *calls = cw_self->functions;

	if (calls && !calls->lanes[0].events.busy)
		cw_lane_settle(&calls->lanes[0].events);
}

static void thread_stop(void)
{
	struct cw_function_calls *calls = cw_self->functions;

	if (!calls)
		return;
	/* What is called from here on is past the thread's end. */
	cw_is_in_chore = true;
	cw_self->functions = NULL;
	for (size_t i = 0; i < CW_COUNT(calls->lanes); i++) {
		cw_lane_close(&calls->lanes[i].events);
		if (calls->lanes[i].calls != calls->first_calls[i])
			cw_syscall(SYS_munmap, calls->lanes[i].calls,
			           CW_MAX_SPAN_DEPTH * sizeof(struct cw_open_call));
	}
	cw_syscall(SYS_munmap, calls, sizeof(*calls));
}

const struct cw_source cw_functions_source = { .thread_stop = thread_stop,
	                                       .settle = settle,
	                                       .module_gone = module_gone };
const struct cw_plan_client cw_functions_client = { .module_starts = module_starts,
	                                            .prepare = prepare };
