/* The calls by which threads wait for and wake each other. */
#include <linux/futex.h>
#include <semaphore.h>
#include <signal.h>
#include <threads.h>

#include "sources/causal/wrappers.h"

/* Since the calling thread last joined one. */
static CW_THREAD_LOCAL uint32_t nr_created;

typedef const struct timespec *deadline;

#define WAKE_UNLESS(passes, name, parameters, arguments, object) \
	CW_NEXT_FUNCTION(name);                                  \
	CW_EXPORT int name parameters                            \
	{                                                        \
		if (!(passes))                                   \
			cw_pace_wake(CW_CALLER, object);         \
		return CW_NEXT(name) arguments;                  \
	}

#define WAKE(...) WAKE_UNLESS(false, __VA_ARGS__)
#define UNLOCK(name, type) WAKE_UNLESS(cw_pace_passes_lock(lock), name, (type * lock), (lock), lock)
#define TRY_LOCK(name, type) \
	WAKE_UNLESS(cw_pace_passes_lock(lock), name, (type * lock), (lock), NULL)

#define WAIT(name, parameters, arguments, released, awaited)                       \
	CW_WRAP_WAIT(int, name, parameters, arguments, false, CW_WAITS_FOR_THREAD, \
	             CW_WAITS_FOR_THREAD, released, awaited)

#define LOCK(name, type)                                                          \
	CW_WRAP_WAIT(int, name, (type * lock), (lock), cw_pace_passes_lock(lock), \
	             CW_WAITS_FOR_THREAD, CW_WAITS_FOR_THREAD, NULL, lock)

/* The deadline moves before the call: a pause after it might hold a lock, or miss a signal. */
#define TIMED_WAIT(name, parameters, arguments, released, awaited)                \
	CW_NEXT_FUNCTION(name);                                                   \
	CW_EXPORT int name parameters                                             \
	{                                                                         \
		struct cw_paced_call call = { CW_CALLER };                        \
		struct timespec later;                                            \
		cw_pace_call_begins(&call, CW_WAITS_FOR_THREAD, released);        \
		until = cw_pace_deadline(&call, until, &later);                   \
		int result = CW_NEXT(name) arguments;                             \
		cw_pace_call_ends(&call, CW_WAITS_FOR_THREAD, awaited, released); \
		return result;                                                    \
	}

static const void *joined(pthread_t thread)
{
	nr_created = 0;
	return (const void *)thread;
}

/* clang-format off */
LOCK(pthread_mutex_lock, pthread_mutex_t)
TRY_LOCK(pthread_mutex_trylock, pthread_mutex_t)
UNLOCK(pthread_mutex_unlock, pthread_mutex_t)
TIMED_WAIT(pthread_mutex_timedlock, (pthread_mutex_t *lock, deadline until), (lock, until), NULL, lock)

LOCK(pthread_rwlock_rdlock, pthread_rwlock_t)
LOCK(pthread_rwlock_wrlock, pthread_rwlock_t)
TRY_LOCK(pthread_rwlock_tryrdlock, pthread_rwlock_t)
TRY_LOCK(pthread_rwlock_trywrlock, pthread_rwlock_t)
UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t)
TIMED_WAIT(pthread_rwlock_timedrdlock, (pthread_rwlock_t *lock, deadline until), (lock, until), NULL, lock)
TIMED_WAIT(pthread_rwlock_timedwrlock, (pthread_rwlock_t *lock, deadline until), (lock, until), NULL, lock)

WAIT(pthread_spin_lock, (pthread_spinlock_t *lock), (lock), NULL, lock)
WAKE(pthread_spin_trylock, (pthread_spinlock_t *lock), (lock), NULL)
WAKE(pthread_spin_unlock, (pthread_spinlock_t *lock), (lock), lock)

WAKE(pthread_cond_signal, (pthread_cond_t *condition), (condition), condition)
WAKE(pthread_cond_broadcast, (pthread_cond_t *condition), (condition), condition)
WAIT(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *lock), (condition, lock), lock, condition)
TIMED_WAIT(pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *lock, deadline until), (condition, lock, until), lock, condition)

WAIT(pthread_barrier_wait, (pthread_barrier_t *barrier), (barrier), barrier, NULL)
WAIT(pthread_join, (pthread_t thread, void **value), (thread, value), NULL, joined(thread))
WAKE(pthread_tryjoin_np, (pthread_t thread, void **value), (thread, value), NULL)
TIMED_WAIT(pthread_timedjoin_np, (pthread_t thread, void **value, deadline until), (thread, value, until), NULL, joined(thread))

WAKE(sem_post, (sem_t *semaphore), (semaphore), semaphore)
WAKE(sem_trywait, (sem_t *semaphore), (semaphore), NULL)
WAIT(sem_wait, (sem_t *semaphore), (semaphore), NULL, semaphore)
TIMED_WAIT(sem_timedwait, (sem_t *semaphore, deadline until), (semaphore, until), NULL, semaphore)

#if !__GLIBC_PREREQ(2, 31)
/* A build for an older glibc may run on a newer one. */
int pthread_mutex_clocklock(pthread_mutex_t *lock, clockid_t clock, deadline until);
int pthread_rwlock_clockrdlock(pthread_rwlock_t *lock, clockid_t clock, deadline until);
int pthread_rwlock_clockwrlock(pthread_rwlock_t *lock, clockid_t clock, deadline until);
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, deadline until);
int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock, deadline until);
int sem_clockwait(sem_t *semaphore, clockid_t clock, deadline until);
#endif
TIMED_WAIT(pthread_mutex_clocklock, (pthread_mutex_t *lock, clockid_t clock, deadline until), (lock, clock, until), NULL, lock)
TIMED_WAIT(pthread_rwlock_clockrdlock, (pthread_rwlock_t *lock, clockid_t clock, deadline until), (lock, clock, until), NULL, lock)
TIMED_WAIT(pthread_rwlock_clockwrlock, (pthread_rwlock_t *lock, clockid_t clock, deadline until), (lock, clock, until), NULL, lock)
TIMED_WAIT(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, deadline until), (condition, lock, clock, until), lock, condition)
TIMED_WAIT(pthread_clockjoin_np, (pthread_t thread, void **value, clockid_t clock, deadline until), (thread, value, clock, until), NULL, joined(thread))
TIMED_WAIT(sem_clockwait, (sem_t *semaphore, clockid_t clock, deadline until), (semaphore, clock, until), NULL, semaphore)

LOCK(mtx_lock, mtx_t)
TRY_LOCK(mtx_trylock, mtx_t)
UNLOCK(mtx_unlock, mtx_t)
TIMED_WAIT(mtx_timedlock, (mtx_t *lock, deadline until), (lock, until), NULL, lock)
WAKE(cnd_signal, (cnd_t *condition), (condition), condition)
WAKE(cnd_broadcast, (cnd_t *condition), (condition), condition)
WAIT(cnd_wait, (cnd_t *condition, mtx_t *lock), (condition, lock), lock, condition)
TIMED_WAIT(cnd_timedwait, (cnd_t *condition, mtx_t *lock, deadline until), (condition, lock, until), lock, condition)
WAIT(thrd_join, (thrd_t thread, int *value), (thread, value), NULL, joined(thread))

WAKE(sched_yield, (void), (), NULL)
WAKE(kill, (pid_t pid, int number), (pid, number), NULL)
WAKE(sigqueue, (pid_t pid, int number, union sigval value), (pid, number, value), NULL)
WAKE(pthread_kill, (pthread_t thread, int number), (thread, number), NULL)
WAKE(pthread_sigqueue, (pthread_t thread, int number, union sigval value), (thread, number, value), NULL)
WAIT(sigsuspend, (const sigset_t *mask), (mask), NULL, NULL)
/* clang-format on */

uint32_t cw_threads_note_creation(void)
{
	cw_pace_mark(CW_CALLER);
	return ++nr_created;
}

long cw_futex_call(uintptr_t site, long word, long operation, long a, long b, long c, long d)
{
	struct cw_paced_call call = { site };
	long command = operation & FUTEX_CMD_MASK;

	if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET && command != FUTEX_LOCK_PI &&
	    command != FUTEX_WAIT_REQUEUE_PI) {
		cw_pace_wake(site, (const void *)word);
		return cw_syscall(SYS_futex, word, operation, a, b, c, d);
	}
	cw_pace_call_begins(&call, CW_WAITS_FOR_THREAD, NULL);

	long result = cw_syscall(SYS_futex, word, operation, a, b, c, d);

	cw_pace_call_ends(&call, result == -ETIMEDOUT ? CW_WAITS_FOR_TIME : CW_WAITS_FOR_THREAD,
	                  (const void *)word, NULL);
	return result;
}
