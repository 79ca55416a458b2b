#include "sources/causal/gpu.h"

#include "sources/causal/pace.h"

#define NR_LAUNCH_KINDS 8192u
#define NR_RECENT_CALLS 65536u
#define MAX_REMEMBERED_LAUNCHES 64u
/* Operations that follow each other this closely keep the device busy in between. */
#define BACK_TO_BACK_NS (3 * CW_NS_PER_US)

struct launch_kind {
	uint64_t busy_ns, last_correlation;
	uint32_t count;
};

/* Threads may race here, which makes one estimate worse. Pages are touched only with a GPU. */
static struct launch_kind kinds[NR_LAUNCH_KINDS], any_kind;
static struct {
	uint64_t due_ns; /* when the slower device has done all up to this call */
	uint32_t kind;   /* plus 1, or 0 if it started no work */
} calls[NR_RECENT_CALLS];
static _Atomic uint64_t device_free_ns, device_trial;
static uint64_t last_end_ns;

static CW_THREAD_LOCAL struct {
	uint64_t awaited_ns;
	uint32_t depth, nr_launches; /* since its last wait */
	bool is_waiting;
} thread;

static uint64_t expected_ns(const struct launch_kind *kind)
{
	uint32_t count = kind->count;

	return count ? kind->busy_ns / count : kind == &any_kind ? 0 : expected_ns(&any_kind);
}

void cw_gpu_call_begins(uint64_t correlation, unsigned pacing)
{
	__auto_type call = &calls[correlation % NR_RECENT_CALLS];

	if (thread.depth++ || !cw_board)
		return;
	thread.is_waiting = pacing & CW_GPU_MAY_WAIT;
	if (pacing)
		cw_pace_turn(thread.nr_launches % 64, thread.is_waiting);
	if (atomic_exchange(&device_trial, cw_board->trial) != cw_board->trial)
		device_free_ns = 0;
	call->kind = 0;
	if (pacing & CW_GPU_STARTS_WORK) {
		/* Programs repeat themselves from one wait to the next. */
		uint32_t kind = cw_hash_u64(cw_cpu_stack_pointer() << 16 ^ thread.nr_launches++) %
		                NR_LAUNCH_KINDS;

		call->kind = kind + 1;
		device_free_ns = CW_MAX(device_free_ns, cw_monotonic_ns()) +
		                 cw_pace_stretched_ns(expected_ns(&kinds[kind]));
	}
	call->due_ns = device_free_ns;
	thread.awaited_ns = pacing & CW_GPU_AWAITS_ITSELF ? call->due_ns : 0;
}

void cw_gpu_work_is_awaited(uint64_t correlation)
{
	thread.awaited_ns = calls[correlation % NR_RECENT_CALLS].due_ns;
}

void cw_gpu_call_ends(void)
{
	if (!thread.depth || --thread.depth || !thread.is_waiting)
		return;
	if (thread.awaited_ns) {
		cw_pace_wait_until(thread.awaited_ns);
		thread.nr_launches = 0;
	}
	cw_pace_turn(~(uintptr_t)0, false);
}

/* One launch of a graph has many operations. */
static void learn(struct launch_kind *kind, uint64_t correlation, uint64_t busy_ns)
{
	if (kind->last_correlation != correlation && kind->count == MAX_REMEMBERED_LAUNCHES) {
		kind->busy_ns /= 2;
		kind->count /= 2;
	}
	kind->busy_ns += busy_ns;
	kind->count += kind->last_correlation != correlation;
	kind->last_correlation = correlation;
}

/* Where operations overlap, only the time that each adds counts. */
void cw_gpu_work_is_done(uint64_t correlation, uint64_t start_ns, uint64_t end_ns)
{
	uint32_t kind = calls[correlation % NR_RECENT_CALLS].kind;
	bool follows_on = start_ns < last_end_ns + BACK_TO_BACK_NS && end_ns > last_end_ns;
	uint64_t busy_ns = cw_excess(end_ns, follows_on ? last_end_ns : start_ns);

	last_end_ns = end_ns;
	if (!kind)
		return;
	learn(&kinds[kind - 1], correlation, busy_ns);
	learn(&any_kind, correlation, busy_ns);
}
