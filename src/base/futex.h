/* Sleeping on a word, also in memory that processes share. Signal-safe. */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/cpu.h"

/* Returns at once if *word differs from `seen`, and may return early. */
static inline void cw_futex_wait(_Atomic uint32_t *word, uint32_t seen, uint64_t timeout_ns)
{
	struct timespec timeout = cw_timespec_of(timeout_ns);

	cw_syscall(SYS_futex, word, FUTEX_WAIT, seen, &timeout);
}

static inline void cw_futex_wake_all(_Atomic uint32_t *word)
{
	cw_syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}
