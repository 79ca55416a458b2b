/* The hot path. It is built without vector registers, and leaves all else to chores.h. */
#include "sources/functions/calls.h"

#include <signal.h>

#include "runtime/counters.h"
#include "sources/functions/chores.h"
#include "sources/functions/hooks.h"
#include "sources/functions/returns.h"
#include "unwind/probe.h"

/* A longer chain of tail calls is a loop: its later calls follow each other instead of nesting. */
#define MAX_NESTED_TAIL_CALLS 8u
#define LOWEST_CODE 0x10000u

struct cw_call_limits cw_call_limits;

CW_INLINE bool is_own_stack(const struct cw_function_calls *thread, uint64_t slot)
{
	return slot - thread->stack_low < thread->stack_bytes;
}

/*
 * Whether the call at `slot` has been left, now that the thread is at `now`. Calls on the thread's
 * own stack go on while it runs on another; those on others end when it comes back.
 */
CW_INLINE bool is_left(const struct cw_function_calls *thread, uint64_t slot, uint64_t now)
{
	bool is_home = is_own_stack(thread, now);

	return cw_likely(is_own_stack(thread, slot) == is_home) ? slot < now : is_home;
}

CW_INLINE struct cw_open_call *innermost(struct cw_call_lane *lane)
{
	return &lane->calls[lane->events.depth - 1];
}

/* The list shrinks first and grows last, so the recorder never knows of fewer calls than it. */
CW_INLINE void end_call(struct cw_call_lane *lane)
{
	lane->events.depth--;
	atomic_signal_fence(memory_order_seq_cst);
	if (cw_unlikely(!cw_lane_try_word(&lane->events, CW_WORD_LEAVE, 0)) &&
	    !cw_chore_put_word(lane, CW_WORD_LEAVE, 0))
		lane->events.nr_abandoned++;
}

CW_INLINE bool begin_call(struct cw_call_lane *lane, struct cw_open_call call)
{
	uint32_t depth = lane->events.depth;

	if (cw_unlikely(depth >= lane->capacity) &&
	    (depth >= cw_call_limits.depth || !cw_chore_deepen(lane)))
		return false;
	if (cw_unlikely(!cw_lane_try_word(&lane->events, CW_WORD_ENTER, call.name)) &&
	    !cw_chore_put_word(lane, CW_WORD_ENTER, call.name))
		return false;
	lane->calls[depth] = call;
	atomic_signal_fence(memory_order_seq_cst);
	lane->events.depth = depth + 1;
	return true;
}

CW_INLINE void end_left_calls(const struct cw_function_calls *thread, struct cw_call_lane *lane,
                              uint64_t now)
{
	while (lane->events.depth && is_left(thread, innermost(lane)->slot, now))
		end_call(lane);
}

CW_INLINE struct cw_call_lane *take(struct cw_call_lane *lane, uint64_t slot)
{
	lane->events.busy = slot;
	atomic_signal_fence(memory_order_seq_cst);
	return lane;
}

/* Whether a signal handler has jumped out of the hook that had the lane. */
static bool is_forsaken(const struct cw_function_calls *thread, const struct cw_call_lane *lane,
                        uint64_t slot, bool is_for_good)
{
	uint64_t busy = lane->events.busy;
	stack_t signal_stack = { 0 };

	if (!is_left(thread, busy, slot + 1))
		return false;
	if (is_for_good || !is_own_stack(thread, busy))
		return is_for_good;
	cw_syscall(SYS_sigaltstack, NULL, &signal_stack);
	return !(signal_stack.ss_flags & SS_ONSTACK);
}

static CW_COLD struct cw_call_lane *claim_beside_another(struct cw_function_calls *thread,
                                                         uint64_t slot, bool is_for_good)
{
	struct cw_call_lane *first = thread->lanes, *second = first + 1;

	if (cw_is_in_chore)
		return NULL;
	if (second->events.busy && is_forsaken(thread, second, slot, is_for_good)) {
		cw_chore_recover(take(second, slot));
		cw_lane_release(&second->events);
	}
	if (!is_forsaken(thread, first, slot, is_for_good))
		return second->events.busy ? NULL : take(second, slot);
	if (!second->events.busy) {
		for (take(second, slot); second->events.depth;)
			end_call(second);
		cw_lane_release(&second->events);
	}
	cw_chore_recover(take(first, slot));
	return first;
}

CW_INLINE struct cw_call_lane *claim(struct cw_function_calls *thread, uint64_t slot,
                                     bool is_for_good)
{
	return cw_likely(!thread->lanes[0].events.busy)
	               ? take(thread->lanes, slot)
	               : claim_beside_another(thread, slot, is_for_good);
}

CW_INLINE struct cw_function_calls *calls_of_thread(void)
{
	return cw_likely(cw_self) ? cw_self->functions : NULL;
}

/* Threads may race for the number, which moves the limit and loses no call. */
CW_INLINE bool is_only_counted(const struct cw_traced_function *function)
{
	if (!(function->flags & CW_TRACE_HAS_LIMIT))
		return function->flags & CW_TRACE_COUNTS_ONLY;

	_Atomic uint64_t *nr_timed = &cw_call_limits.nr_timed[function->counter];
	uint64_t before = atomic_load_explicit(nr_timed, memory_order_relaxed);

	if (before < cw_call_limits.calls)
		atomic_store_explicit(nr_timed, before + 1, memory_order_relaxed);
	return before >= cw_call_limits.calls;
}

/* The lane for a call that is to be timed, claimed; or NULL. */
CW_INLINE struct cw_call_lane *admit(const struct cw_traced_function *function, uint64_t slot,
                                     struct cw_function_calls **thread)
{
	if (cw_unlikely(!cw_gate_is_open()) && !(function->flags & CW_TRACE_IS_PROBE))
		return NULL;
	if (cw_unlikely(!(*thread = calls_of_thread())) && !(*thread = cw_chore_adopt_thread()))
		return NULL;
	if (function->flags && is_only_counted(function)) {
		if (cw_likely(cw_thread_counters) || cw_chore_find_counters())
			cw_cpu_increment(&cw_thread_counters[function->counter]);
		return NULL;
	}

	struct cw_call_lane *lane = claim(*thread, slot, false);

	if (cw_unlikely(!lane) && !cw_is_in_chore)
		cw_count_dropped(1);
	return lane;
}

/* The call that this one replaces on the stack stays open, as it does in the source. */
static void trace_tail_call(const struct cw_function_calls *thread, struct cw_call_lane *lane,
                            struct cw_open_call call)
{
	end_left_calls(thread, lane, call.slot);
	if (lane->events.depth && innermost(lane)->slot == call.slot) {
		call.nr_tail_calls = innermost(lane)->nr_tail_calls;
		if (call.nr_tail_calls == MAX_NESTED_TAIL_CALLS)
			end_call(lane);
		else
			call.nr_tail_calls++;
	}
	begin_call(lane, call);
}

/* A coroutine may start at the very top of its stack, where no call has pushed anything. */
CW_INLINE uint64_t return_address_of(const struct cw_entry_frame *frame)
{
	uint64_t slot = (uintptr_t)&frame->return_address;

	return cw_likely(slot % CW_PAGE_BYTES) || cw_probe_page(slot) ? frame->return_address : 0;
}

void cw_trace_call(struct cw_entry_frame *frame)
{
	const struct cw_traced_function *function =
		(const struct cw_traced_function *)(frame->in_trampoline -
	                                            CW_TRAMPOLINE_CALL_BYTES) -
		1;
	uint64_t address = return_address_of(frame);
	struct cw_open_call call = { (uintptr_t)&frame->return_address, function->name };
	struct cw_function_calls *thread;

	frame->destination = frame->body = frame->in_trampoline + CW_TRAMPOLINE_JUMP_BYTES;
	if (cw_unlikely(function->flags & CW_TRACE_NEEDS_TRUE_RETURN) &&
	    cw_is_return_stub(address)) {
		frame->return_address = cw_true_return(address);
		cw_trace_return(call.slot);
	}

	struct cw_call_lane *lane = admit(function, call.slot, &thread);

	if (!lane)
		return;
	if (cw_unlikely(function->flags & CW_TRACE_NEEDS_TRUE_RETURN)) {
		end_left_calls(thread, lane, call.slot + 1);
		if (begin_call(lane, call))
			end_call(lane);
	} else if (cw_unlikely(cw_is_return_stub(address))) {
		trace_tail_call(thread, lane, call);
	} else {
		uint64_t stub = cw_returns_find(address);

		if (cw_unlikely(!stub) && address >= LOWEST_CODE)
			stub = cw_chore_add_return(address);
		/* A handler's stack may lie anywhere, even inside the frame of a call that goes on.
		 */
		if (!stub || !cw_return_entry_of(stub)->ends_signal_handler)
			end_left_calls(thread, lane, call.slot + 1);
		if (begin_call(lane, call) && stub)
			frame->destination = stub;
	}
	cw_lane_release(&lane->events);
}

/* A jump downwards leaves a signal stack, which may lie inside a frame of the thread's own. */
static CW_COLD void end_calls_on_signal_stack(struct cw_call_lane *lane)
{
	stack_t stack = { 0 };

	cw_syscall(SYS_sigaltstack, NULL, &stack);
	while (lane->events.depth && innermost(lane)->slot - (uintptr_t)stack.ss_sp < stack.ss_size)
		end_call(lane);
}

CW_INLINE void arrive_at(uint64_t slot, bool is_for_good)
{
	struct cw_function_calls *thread = calls_of_thread();
	struct cw_call_lane *lane = thread ? claim(thread, slot, is_for_good) : NULL;

	if (cw_unlikely(!lane))
		return;
	if (is_for_good && slot < cw_cpu_stack_pointer() &&
	    is_own_stack(thread, cw_cpu_stack_pointer()))
		end_calls_on_signal_stack(lane);
	end_left_calls(thread, lane, slot + 1);
	cw_lane_release(&lane->events);
}

void cw_trace_return(uint64_t slot)
{
	arrive_at(slot, false);
}

void cw_calls_jump(uint64_t sp, bool is_for_good)
{
	arrive_at(sp - 8, is_for_good);
}

/* Its slot lies between the function's frame and its callees'. Inlined functions share it. */
void cw_calls_enter(const struct cw_traced_function *function, uint64_t sp)
{
	struct cw_function_calls *thread;
	struct cw_call_lane *lane = admit(function, sp - 8, &thread);

	if (!lane)
		return;
	end_left_calls(thread, lane, sp - 1);
	begin_call(lane, (struct cw_open_call){ sp - 1, function->name });
	cw_lane_release(&lane->events);
}

void cw_calls_leave(const struct cw_traced_function *function, uint64_t sp)
{
	struct cw_function_calls *thread = calls_of_thread();
	struct cw_call_lane *lane = thread ? claim(thread, sp - 8, false) : NULL;
	uint32_t last_ended = 0;

	if (!lane)
		return;
	/* Where the hook is reached by a tail call, the function's own frame has gone already. */
	while (lane->events.depth && is_left(thread, innermost(lane)->slot, sp - 1)) {
		last_ended = innermost(lane)->name;
		end_call(lane);
	}
	if (last_ended != function->name && lane->events.depth &&
	    innermost(lane)->name == function->name)
		end_call(lane);
	cw_lane_release(&lane->events);
}
