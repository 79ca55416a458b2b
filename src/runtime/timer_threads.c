/*
 * libc starts the threads of SIGEV_THREAD timers by itself. Each notify function gets a stand-in
 * that takes the thread on first. The program's value goes through untouched, so there is nothing
 * to free when the timer is deleted.
 */
#include "runtime/real.h"
#include "runtime/thread.h"

#define NR_STAND_INS 8

typedef void notify_function(union sigval value);

static notify_function *_Atomic functions[NR_STAND_INS];

#define STAND_IN(slot)                                  \
	static void stand_in_##slot(union sigval value) \
	{                                               \
		notify_function *own = functions[slot]; \
		cw_thread_current();                    \
		own(value);                             \
	}

STAND_IN(0)
STAND_IN(1)
STAND_IN(2)
STAND_IN(3)
STAND_IN(4)
STAND_IN(5)
STAND_IN(6)
STAND_IN(7)

/* The time of any further function shows as unsampled. */
static notify_function *stand_in_for(notify_function *function)
{
	static notify_function *const stand_ins[NR_STAND_INS] = { stand_in_0, stand_in_1,
		                                                  stand_in_2, stand_in_3,
		                                                  stand_in_4, stand_in_5,
		                                                  stand_in_6, stand_in_7 };

	for (size_t slot = 0; slot < NR_STAND_INS; slot++) {
		notify_function *found = NULL;

		if (atomic_compare_exchange_strong(&functions[slot], &found, function) ||
		    found == function)
			return stand_ins[slot];
	}
	return function;
}

CW_EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
	struct sigevent copy;

	if (cw_runtime_ready() && event && event->sigev_notify == SIGEV_THREAD &&
	    event->sigev_notify_function) {
		copy = *event;
		copy.sigev_notify_function = stand_in_for(event->sigev_notify_function);
		event = &copy;
	}
	return cw_real.timer_create(clock, event, timer);
}
