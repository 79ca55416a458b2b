/*
 * Spans for waits between threads. Only the runtime of --trace pthread has this file, so that
 * other runs do not pass through it at all.
 */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>

#include "runtime/events.h"
#include "runtime/newer_libc.h"
#include "runtime/next_function.h"
#include "runtime/values.h"

/* Not before the thread's start or after its end, nor in a fork's child before we know of it. */
static bool enter(const char *name)
{
	bool is_traced = cw_self && cw_self->tid;

	if (is_traced)
		cw_span_enter(CW_CATEGORY_PTHREAD, name);
	return is_traced;
}

/* `object` may be NULL. Also runs if the thread is cancelled in the call. */
static void leave(void *object)
{
	static _Atomic uint32_t keys;

	if (!keys)
		keys = cw_values_keys("object");
	cw_values_leave(object ? &(struct cw_values){ keys, 1, &(int64_t){ (intptr_t)object } }
	                       : NULL);
}

static void note_contention(const char *name, const volatile void *lock, uint64_t start_ns)
{
	const int64_t values[] = { (intptr_t)lock, (int64_t)(cw_monotonic_ns() - start_ns) };
	const struct cw_name *note = cw_name_intern(CW_CATEGORY_PTHREAD, name);

	if (note)
		cw_values_note(note->id,
		               &(struct cw_values){ cw_values_keys("lock,wait_ns"), 2, values },
		               true);
}

#define TRACE(name, parameters, arguments, object)    \
	CW_NEXT_FUNCTION(name);                       \
	CW_EXPORT int name parameters                 \
	{                                             \
		bool is_traced = enter(#name);        \
		int result = CW_NEXT(name) arguments; \
		if (is_traced)                        \
			leave((void *)(object));      \
		return result;                        \
	}

#define TRACE_WAIT(name, parameters, arguments, object)        \
	CW_NEXT_FUNCTION(name);                                \
	CW_EXPORT int name parameters                          \
	{                                                      \
		volatile int result;                           \
		if (!enter(#name))                             \
			return CW_NEXT(name) arguments;        \
		pthread_cleanup_push(leave, (void *)(object)); \
		result = CW_NEXT(name) arguments;              \
		pthread_cleanup_pop(1);                        \
		return result;                                 \
	}

/* A lock is contended if it cannot be had at once. Any other answer to the try is the call's own.
 */
#define TRACE_LOCK(name, try_name, parameters, arguments)                      \
	CW_NEXT_FUNCTION(name);                                                \
	CW_EXPORT int name parameters                                          \
	{                                                                      \
		if (!enter(#name))                                             \
			return CW_NEXT(name) arguments;                        \
		int result = CW_NEXT(try_name)(lock);                          \
		uint64_t start_ns = result == EBUSY ? cw_monotonic_ns() : 0;   \
		if (start_ns && (result = CW_NEXT(name) arguments) != EDEADLK) \
			note_contention(#name, lock, start_ns);                \
		leave((void *)lock);                                           \
		return result;                                                 \
	}

typedef const struct timespec *deadline;

/* clang-format off */
TRACE(pthread_mutex_trylock, (pthread_mutex_t *lock), (lock), lock)
TRACE(pthread_mutex_unlock, (pthread_mutex_t *lock), (lock), lock)
TRACE_LOCK(pthread_mutex_lock, pthread_mutex_trylock, (pthread_mutex_t *lock), (lock))
TRACE_LOCK(pthread_mutex_timedlock, pthread_mutex_trylock, (pthread_mutex_t *lock, deadline until), (lock, until))

TRACE(pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), (lock), lock)
TRACE(pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), (lock), lock)
TRACE(pthread_rwlock_unlock, (pthread_rwlock_t *lock), (lock), lock)
TRACE_LOCK(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock), (lock))
TRACE_LOCK(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, (pthread_rwlock_t *lock), (lock))
TRACE_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock, deadline until), (lock, until))
TRACE_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, (pthread_rwlock_t *lock, deadline until), (lock, until))

TRACE(pthread_spin_trylock, (pthread_spinlock_t *lock), (lock), lock)
TRACE(pthread_spin_unlock, (pthread_spinlock_t *lock), (lock), lock)
TRACE_LOCK(pthread_spin_lock, pthread_spin_trylock, (pthread_spinlock_t *lock), (lock))

TRACE(pthread_cond_signal, (pthread_cond_t *condition), (condition), condition)
TRACE(pthread_cond_broadcast, (pthread_cond_t *condition), (condition), condition)
TRACE_WAIT(pthread_cond_wait, (pthread_cond_t *condition, pthread_mutex_t *lock), (condition, lock), condition)
TRACE_WAIT(pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *lock, deadline until), (condition, lock, until), condition)

TRACE(pthread_barrier_wait, (pthread_barrier_t *barrier), (barrier), barrier)
TRACE_WAIT(pthread_join, (pthread_t thread, void **value), (thread, value), NULL)
TRACE_WAIT(pthread_timedjoin_np, (pthread_t thread, void **value, deadline until), (thread, value, until), NULL)

TRACE(sem_post, (sem_t *semaphore), (semaphore), semaphore)
TRACE(sem_trywait, (sem_t *semaphore), (semaphore), semaphore)
TRACE_WAIT(sem_wait, (sem_t *semaphore), (semaphore), semaphore)
TRACE_WAIT(sem_timedwait, (sem_t *semaphore, deadline until), (semaphore, until), semaphore)

TRACE_LOCK(pthread_mutex_clocklock, pthread_mutex_trylock, (pthread_mutex_t *lock, clockid_t clock, deadline until), (lock, clock, until))
TRACE_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, (pthread_rwlock_t *lock, clockid_t clock, deadline until), (lock, clock, until))
TRACE_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, (pthread_rwlock_t *lock, clockid_t clock, deadline until), (lock, clock, until))
TRACE_WAIT(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t clock, deadline until), (condition, lock, clock, until), condition)
TRACE_WAIT(sem_clockwait, (sem_t *semaphore, clockid_t clock, deadline until), (semaphore, clock, until), semaphore)
/* clang-format on */

__attribute__((constructor(101))) static void resolve_early(void)
{
	cw_next_functions_resolve();
}
