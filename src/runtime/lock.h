/*
 * A lock for the runtime's rare paths. It is only ever held with every signal blocked, so a
 * handler can neither deadlock on its own thread nor jump away with it.
 */
#pragma once

#include <signal.h>

#include "base/futex.h"

/* A signal mask as the kernel has it. */
typedef uint64_t cw_mask;

static inline cw_mask cw_mask_of(int signal)
{
	return (cw_mask)1 << (signal - 1);
}

static inline cw_mask cw_mask_of_set(const sigset_t *set)
{
	return set->__val[0];
}

/* Returns the mask that was. */
static inline cw_mask cw_mask_change(int how, cw_mask mask)
{
	cw_mask old = 0;

	cw_syscall(SYS_rt_sigprocmask, how, &mask, &old, sizeof(mask));
	return old;
}

static inline cw_mask cw_mask_block_all(void)
{
	return cw_mask_change(SIG_SETMASK, ~(cw_mask)0);
}

enum { CW_UNLOCKED, CW_LOCKED, CW_CONTENDED };

/* For our own handler, which has its signals blocked already and must not wait. */
static inline bool cw_lock_try(_Atomic uint32_t *lock)
{
	uint32_t expected = CW_UNLOCKED;

	return atomic_compare_exchange_strong(lock, &expected, CW_LOCKED);
}

static inline void cw_lock_release(_Atomic uint32_t *lock)
{
	if (atomic_exchange(lock, CW_UNLOCKED) == CW_CONTENDED)
		cw_futex_wake_all(lock);
}

/* Returns the mask for cw_unlock(). */
static inline cw_mask cw_lock(_Atomic uint32_t *lock)
{
	cw_mask old = cw_mask_block_all();

	if (!cw_lock_try(lock))
		while (atomic_exchange(lock, CW_CONTENDED) != CW_UNLOCKED)
			cw_futex_wait(lock, CW_CONTENDED, CW_NS_PER_S);
	return old;
}

static inline void cw_unlock(_Atomic uint32_t *lock, cw_mask old)
{
	cw_lock_release(lock);
	cw_mask_change(SIG_SETMASK, old);
}
