/* Waits for the GIL. The interpreter waits on a condition only when another thread has it. */
#include <dlfcn.h>
#include <pthread.h>

#include "runtime/events.h"
#include "runtime/loaded_elf.h"
#include "sources/python/python.h"

#define WAIT "pthread_cond_timedwait"

static __typeof__(pthread_cond_timedwait) *real_wait;

static int wait_in_span(pthread_cond_t *condition, pthread_mutex_t *mutex,
                        const struct timespec *until)
{
	if ((uintptr_t)condition < cw_python.state.start ||
	    (uintptr_t)condition >= cw_python.state.end)
		return real_wait(condition, mutex, until);
	cw_span_enter(CW_CATEGORY_PTHREAD, CW_GIL_WAIT_NAME);

	int result = real_wait(condition, mutex, until);

	cw_span_leave();
	return result;
}

static void *choose(const char *name)
{
	return strcmp(name, WAIT) ? NULL : (void *)wait_in_span;
}

void cw_python_watch_gil(void)
{
	real_wait = (__typeof__(real_wait))dlsym(RTLD_DEFAULT, WAIT);
	if (!real_wait || !cw_python.state.start || !cw_loaded_elf_redirect(cw_python.map, choose))
		cw_report_problem(true, "waits for the GIL were not recorded: this Python does not "
		                        "call " WAIT "() in a way that can be followed");
}
