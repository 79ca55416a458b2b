#include "sources/causal/pace.h"

#include <errno.h>

#include "runtime/gate.h"
#include "runtime/thread.h"
#include "sources/causal/blocking.h"
#include "sources/causal/coz.h"
#include "sources/causal/pause.h"
#include "sources/causal/shares.h"

/* A stretch that goes on for longer is paid for at each sample, by what that sample shows. */
#define LONG_STRETCH_NS (8 * CW_NS_PER_MS)
#define MAX_STRETCH_SAMPLES 16u
/* The CPU clock takes a system call. Shorter times are taken to be spent running, up to a sum. */
#define SURELY_RUNNING_NS (30 * CW_NS_PER_US)
#define MAX_ASSUMED_NS CW_NS_PER_MS
/* More than this between a wake and its effect is a wait for a core, which slows by itself. */
#define MAX_WAKE_LATENCY_NS (200 * CW_NS_PER_US)
/* A signal that came during a pause in the handler is delivered within this of its end. */
#define ECHO_NS (50 * CW_NS_PER_US)
/* About 20 us. */
#define BRIEF_TICKS 50000u
#define MAX_MOVED_NS (10 * CW_NS_PER_S)

struct cw_causal_board *cw_board;

static CW_THREAD_LOCAL struct {
	union cw_trial trial; /* that the rest is about */
	int64_t debt_ns;      /* of delay; a pause must be longer, since more falls due meanwhile */
	uint64_t added_ns;    /* how much of the board's added delay is in that */

	uint64_t start_ticks;
	uint64_t start_ns, from; /* of the stretch or wait in progress */
	uint64_t cpu_ns, assumed_ns;
	long nr_blocks;
	struct cw_stretch_sample samples[MAX_STRETCH_SAMPLES];
	uint32_t nr_samples;
	bool is_long, last_sample_hit;
	uint64_t handler_paused_ns;

	uintptr_t call; /* the outermost struct cw_paced_call, or 0 */
	bool call_waits, is_idle;
	volatile bool is_busy; /* in this file */
} pace;

static uint32_t steady_percent(void)
{
	return cw_steady_percent(pace.trial.speedup);
}

static void read_cpu_clock(void)
{
	pace.cpu_ns = cw_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	pace.assumed_ns = 0;
}

/* How much of the time that has just passed the thread was on a core. */
static uint64_t running_part(uint64_t length_ns)
{
	uint64_t known_ns = pace.cpu_ns + pace.assumed_ns;

	if (length_ns <= SURELY_RUNNING_NS && pace.assumed_ns < MAX_ASSUMED_NS) {
		pace.assumed_ns += length_ns;
		return length_ns;
	}
	read_cpu_clock();
	if (length_ns <= SURELY_RUNNING_NS)
		return length_ns;
	return CW_MIN(cw_excess(pace.cpu_ns, known_ns), length_ns);
}

static void begin_stretch(uint64_t now_ns, uint64_t from)
{
	pace.start_ns = now_ns;
	pace.start_ticks = cw_ticks();
	pace.from = from;
	pace.nr_samples = 0;
	pace.is_long = false;
}

CW_INLINE bool is_surely_off(void)
{
	return !cw_board ||
	       !(atomic_load_explicit(&cw_board->trial, memory_order_relaxed) | pace.trial.word);
}

static union cw_trial current_trial(uint64_t now_ns)
{
	union cw_trial trial = { cw_board->trial };
	bool is_valid = cw_self && cw_self->tid && cw_gate_is_open() && now_ns < cw_board->end_ns &&
	                trial.speedup <= 100 && trial.candidate <= CW_MAX_CANDIDATES;

	return is_valid ? trial : (union cw_trial){ 0 };
}

/* False if there is nothing to account for: no trial is on, or the thread has only now met it. */
static bool enter(uint64_t *now_ns, uint64_t site)
{
	if (is_surely_off() || pace.is_busy)
		return false;
	pace.is_busy = true;
	atomic_signal_fence(memory_order_seq_cst);
	*now_ns = cw_monotonic_ns();

	union cw_trial trial = current_trial(*now_ns);

	if (trial.word && trial.word == pace.trial.word)
		return true;
	if (trial.word != pace.trial.word) {
		pace.trial = trial;
		pace.debt_ns = 0;
		pace.added_ns = cw_board->added_delay_ns;
		cw_coz_watch_latency(trial.word);
		read_cpu_clock();
		begin_stretch(cw_monotonic_ns(), site);
	}
	pace.is_busy = false;
	return false;
}

static void leave(void)
{
	atomic_signal_fence(memory_order_seq_cst);
	pace.is_busy = false;
}

static void owe(uint64_t length_ns, uint32_t share)
{
	uint64_t saved_ns = (uint64_t)((cw_u128)length_ns * share / CW_WHOLE_SHARE);

	pace.debt_ns +=
		((int64_t)length_ns * steady_percent() - (int64_t)saved_ns * pace.trial.speedup) /
		100;
}

static bool is_hit(uint64_t candidates)
{
	return pace.trial.candidate && candidates >> (pace.trial.candidate - 1) & 1;
}

/* A control looks a share up too, so that it costs the program the same. */
static uint64_t end_stretch(uint64_t now_ns, uint64_t site)
{
	struct cw_stretch stretch = { pace.from, site, running_part(now_ns - pace.start_ns) };
	uint32_t share = pace.last_sample_hit ? CW_WHOLE_SHARE : 0;

	for (uint32_t i = 0; i < pace.nr_samples; i++)
		cw_shares_learn(&stretch, pace.samples[i]);
	if (!pace.is_long)
		share = cw_shares_of(&stretch, CW_MAX(pace.trial.candidate, 1) - 1u);
	owe(stretch.length_ns, pace.trial.candidate ? share : 0);
	return stretch.length_ns;
}

/* A thread that has saved more than the steady delay makes every other owe the rest. */
static void share_added_delay(void)
{
	uint64_t added_ns = cw_board->added_delay_ns;
	uint64_t wanted_ns = pace.added_ns + (pace.debt_ns < 0 ? (uint64_t)-pace.debt_ns : 0);

	while (added_ns < wanted_ns &&
	       !atomic_compare_exchange_weak(&cw_board->added_delay_ns, &added_ns, wanted_ns))
		continue;
	added_ns = CW_MAX(added_ns, wanted_ns);
	pace.debt_ns += (int64_t)(added_ns - pace.added_ns);
	pace.added_ns = added_ns;
}

static uint64_t pause_for(uint64_t debt_ns)
{
	return debt_ns * 100 / (100 - steady_percent());
}

/* Returns the time after it. */
static uint64_t pay(uint64_t now_ns)
{
	if (pace.trial.speedup > CW_MAX_STEADY_PERCENT)
		share_added_delay();
	if (pace.debt_ns <= 0)
		return now_ns;

	uint64_t start_ns = now_ns;
	uint64_t used_ns = cw_pause_busily(pace.trial, &now_ns, pause_for((uint64_t)pace.debt_ns));

	pace.debt_ns -= (int64_t)(used_ns * (100 - steady_percent()) / 100);
	running_part(now_ns - start_ns);
	return now_ns;
}

/* Callers at different depths are different sites, even if they call through one helper. */
CW_INLINE uint64_t place_of(uintptr_t site)
{
	return site ^ (cw_self ? cw_self->walker.stack_high - cw_cpu_stack_pointer() : 0) << 47;
}

/* A call that was jumped out of lies below the frames that are there now. */
static bool is_in_call(uintptr_t frame)
{
	if (pace.call && frame >= pace.call)
		pace.call = 0;
	return pace.call;
}

static size_t stamp_index(const volatile void *object)
{
	return cw_hash_u64((uintptr_t)object) % CW_NR_WAKE_STAMPS;
}

static void stamp(const volatile void *object, uint64_t now_ns)
{
	atomic_store_explicit(&cw_board->stamps[stamp_index(object)].ns, now_ns,
	                      memory_order_relaxed);
}

static uint64_t stamp_of(const volatile void *object)
{
	return object ? cw_board->stamps[stamp_index(object)].ns : 0;
}

bool cw_pace_passes_lock(const volatile void *lock)
{
	return is_surely_off() ||
	       (pace.trial.word && cw_ticks() - pace.start_ticks < BRIEF_TICKS &&
	        cw_board->stamps[stamp_index(lock)].waited_in != pace.trial.serial);
}

static uint64_t settle(uint64_t place, const volatile void *woken)
{
	uint64_t now_ns;

	if (!enter(&now_ns, place))
		return 0;
	end_stretch(now_ns, place);
	begin_stretch(pay(now_ns), place);
	if (woken)
		stamp(woken, pace.start_ns);
	leave();
	return pace.start_ns - now_ns;
}

void cw_pace_wake(uintptr_t site, const volatile void *object)
{
	if (!is_surely_off() && !pace.is_idle && !is_in_call(cw_cpu_stack_pointer()))
		settle(place_of(site), object);
}

void cw_pace_mark(uintptr_t site)
{
	cw_pace_wake(site, NULL);
}

uint64_t cw_pace_mark_in_handler(uintptr_t site)
{
	uint64_t pause_ns = pace.is_idle || pace.call ? 0 : settle(site, NULL);

	pace.handler_paused_ns = pace.start_ns;
	return pause_ns;
}

/*
 * Its waker has paused for the wait, but not for the time that the waking took. If the last wake
 * was its own, as for the last thread at a barrier, the call was work.
 */
static void end_wait_for_thread(uint64_t now_ns, uint64_t woken_ns)
{
	uint64_t running_ns = running_part(now_ns - pace.start_ns);

	if (woken_ns > pace.start_ns)
		owe(CW_MIN(cw_excess(now_ns, woken_ns), MAX_WAKE_LATENCY_NS), 0);
	else if (woken_ns == pace.start_ns)
		owe(CW_MIN(running_ns, MAX_WAKE_LATENCY_NS), 0);
	if (pace.trial.speedup > CW_MAX_STEADY_PERCENT && now_ns - pace.start_ns > CW_NS_PER_US)
		pace.added_ns = cw_board->added_delay_ns;
}

static uint64_t end_wait_for_outside(uint64_t now_ns, uint64_t waited_ns)
{
	uint64_t start_ns = now_ns;

	cw_pause_idly(pace.trial, &now_ns, pause_for(waited_ns * steady_percent() / 100));
	running_part(now_ns - start_ns);
	return now_ns;
}

/* Since it last asked. */
static bool has_blocked(void)
{
	long before = pace.nr_blocks;

	pace.nr_blocks = cw_blocking_count();
	return pace.nr_blocks != before;
}

static uint64_t end_io(uint64_t now_ns, uint64_t place, uint64_t woken_ns)
{
	uint64_t waited_ns = now_ns - pace.start_ns - end_stretch(now_ns, place);

	if (waited_ns < SURELY_RUNNING_NS || !has_blocked())
		return now_ns;
	if (woken_ns > pace.start_ns) {
		waited_ns = CW_MIN(waited_ns, cw_excess(now_ns, woken_ns));
		pace.added_ns = cw_board->added_delay_ns;
	}
	return end_wait_for_outside(now_ns, waited_ns);
}

void cw_pace_call_begins(struct cw_paced_call *call, enum cw_wait_kind kind,
                         const volatile void *released)
{
	call->is_outermost = !pace.is_idle && !pace.is_busy && !is_in_call((uintptr_t)call);
	if (!call->is_outermost)
		return;
	if (!is_surely_off())
		settle(place_of(call->site), released);
	pace.call_waits = kind != CW_WAITS_FOR_IO;
	atomic_signal_fence(memory_order_seq_cst);
	pace.call = (uintptr_t)call;
}

void cw_pace_call_ends(const struct cw_paced_call *call, enum cw_wait_kind kind,
                       const volatile void *object, const volatile void *other)
{
	uint64_t now_ns, place = ~place_of(call->site);

	if (!call->is_outermost)
		return;
	if (enter(&now_ns, place)) {
		uint64_t woken_ns = CW_MAX(stamp_of(object), stamp_of(other));

		if (kind == CW_WAITS_FOR_THREAD) {
			if (object && now_ns - pace.start_ns > CW_NS_PER_US &&
			    woken_ns > pace.start_ns)
				cw_board->stamps[stamp_index(object)].waited_in = pace.trial.serial;
			end_wait_for_thread(now_ns, woken_ns);
		} else if (kind == CW_WAITS_FOR_IO) {
			now_ns = end_io(now_ns, place, woken_ns);
		} else {
			running_part(now_ns - pace.start_ns);
			now_ns = end_wait_for_outside(now_ns, now_ns - pace.start_ns);
		}
		begin_stretch(now_ns, place);
		leave();
	}
	pace.call = 0;
}

/* The deadline's clock is not always known, but the two are decades apart. */
const struct timespec *cw_pace_deadline(const struct cw_paced_call *call,
                                        const struct timespec *until, struct timespec *later)
{
	if (!pace.trial.word || !call->is_outermost || !until || until->tv_sec < 0 ||
	    until->tv_sec > UINT32_MAX || (uint64_t)until->tv_nsec >= CW_NS_PER_S)
		return until;

	uint64_t until_ns = cw_timespec_ns(*until), real_ns = cw_clock_ns(CLOCK_REALTIME);
	uint64_t left_ns = cw_excess(until_ns, until_ns > real_ns / 2 ? real_ns : pace.start_ns);

	left_ns = CW_MIN(left_ns, CW_MIN(cw_excess(cw_board->end_ns, pace.start_ns), MAX_MOVED_NS));
	*later = cw_timespec_of(until_ns + pause_for(left_ns) - left_ns);
	return later;
}

uint64_t cw_pace_stretched_ns(uint64_t ns)
{
	return pace.trial.word ? pause_for(ns) : 0;
}

void cw_pace_wait_until(uint64_t ns)
{
	uint64_t now_ns;

	if (!enter(&now_ns, 0))
		return;
	cw_pause_idly(pace.trial, &now_ns, cw_excess(ns, now_ns));
	leave();
}

void cw_pace_turn(uintptr_t site, bool is_idle)
{
	uint64_t now_ns;

	if (!pace.is_idle) {
		cw_pace_mark(site);
	} else if (enter(&now_ns, site)) {
		end_wait_for_thread(now_ns, 0);
		begin_stretch(now_ns, site);
		leave();
	}
	pace.is_idle = is_idle;
}

bool cw_pace_is_on(void)
{
	return !is_surely_off();
}

bool cw_pace_is_pausing(void)
{
	return pace.is_busy || cw_monotonic_ns() - pace.handler_paused_ns < ECHO_NS;
}

static uint32_t share_of_own_samples(void)
{
	uint64_t hits = 0, total = 0;

	for (uint32_t i = 0; i < pace.nr_samples; i++) {
		hits += is_hit(pace.samples[i].candidates) ? pace.samples[i].weight : 0;
		total += pace.samples[i].weight;
	}
	return (uint32_t)(hits * CW_WHOLE_SHARE / CW_MAX(total, 1));
}

void cw_pace_sample(const uint64_t *frames, size_t count, uint32_t weight)
{
	uint64_t now_ns;

	cw_blocking_see_sample(weight);
	if (!enter(&now_ns, 0))
		return;
	if (!pace.is_idle && !(pace.call && pace.call_waits)) {
		struct cw_stretch_sample sample = { cw_shares_candidates(frames, count), weight };

		pace.nr_samples -= pace.nr_samples == MAX_STRETCH_SAMPLES;
		pace.samples[pace.nr_samples++] = sample;
		pace.last_sample_hit = is_hit(sample.candidates);
		/* In a call, the time off the core is still to be accounted for. */
		if (!pace.call && (pace.is_long || now_ns - pace.start_ns > LONG_STRETCH_NS)) {
			owe(running_part(now_ns - pace.start_ns), share_of_own_samples());
			begin_stretch(pace.handler_paused_ns = pay(now_ns), pace.from);
			pace.is_long = true;
		}
	}
	leave();
}

void cw_pace_thread_start(void)
{
	pace = (__typeof__(pace)){ 0 };
	cw_pace_mark(0);
}
