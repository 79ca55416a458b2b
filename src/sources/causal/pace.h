/* A thread's account of the delay that it owes. Everything here is signal-safe, and keeps errno. */
#pragma once

#include "format/causal.h"
#include "runtime/pacer.h"

/* NULL in a process that takes no part. */
extern struct cw_causal_board *cw_board __attribute__((visibility("hidden")));

enum cw_wait_kind {
	CW_WAITS_FOR_THREAD, /* its time is that of another thread, which pauses for it */
	CW_WAITS_FOR_IO,     /* likewise if another thread has woken it */
	CW_WAITS_FOR_TIME,
};

/* What stands for every descriptor, since the two ends of one have different numbers. */
#define CW_ANY_DESCRIPTOR ((const void *)1)

/* As the hooks of struct cw_pacer. */
void cw_pace_mark(uintptr_t site);
void cw_pace_turn(uintptr_t site, bool is_idle);
bool cw_pace_is_on(void);
bool cw_pace_is_pausing(void);
void cw_pace_sample(const uint64_t *frames, size_t count, uint32_t weight);

/* Whether a call on the lock needs no mark: it has had no waiter, and the last mark is recent. */
bool cw_pace_passes_lock(const volatile void *lock);
/* Marks, then notes that whoever waits for the object may now wake. */
void cw_pace_wake(uintptr_t site, const volatile void *object);
/* `released` may be NULL. In a call of the kind for IO the thread is taken to work. */
void cw_pace_call_begins(struct cw_paced_call *call, enum cw_wait_kind kind,
                         const volatile void *released);
/* The objects are those whose wakers may have ended it, or NULL. */
void cw_pace_call_ends(const struct cw_paced_call *call, enum cw_wait_kind kind,
                       const volatile void *object, const volatile void *other);
/* Within a call: `until`, or `later` set to what stands for it in the slowed program. */
const struct timespec *cw_pace_deadline(const struct cw_paced_call *call,
                                        const struct timespec *until, struct timespec *later);
/* Marks from our signal handler, and returns the length of the pause. */
uint64_t cw_pace_mark_in_handler(uintptr_t site);
/* How long something outside the threads must be made to take. 0 outside an experiment. */
uint64_t cw_pace_stretched_ns(uint64_t ns);
/* Within a call: stays until then, or until the experiment ends. */
void cw_pace_wait_until(uint64_t ns);
void cw_pace_thread_start(void);
