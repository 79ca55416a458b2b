/* Starting, flushing and finishing the back ends and the tools. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/plugin.h"
#include "sources/device/observer.h"

#define FLUSH_PERIOD_NS (100 * CW_NS_PER_MS)
#define MAX_JOIN_NS (2 * CW_NS_PER_S)

const struct cw_device_observer *cw_device_observer;

static const struct cw_device_backend *_Atomic backends[CW_GPU_OPENCL + 1];
static pid_t owner;
static pthread_t flusher;
static _Atomic bool wants_flusher, has_flusher, has_finished, is_new_child;
static sem_t flusher_alarm;
static _Thread_local unsigned tool_depth;

void cw_device_enter_tool(void)
{
	tool_depth++;
}

void cw_device_leave_tool(void)
{
	tool_depth--;
}

bool cw_device_is_in_tool(void)
{
	return tool_depth;
}

void cw_device_problem(bool events_lost, const char *format, ...)
{
	char text[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	cw_plugin_api.problem(events_lost, text);
}

void cw_device_dropped(uint64_t count)
{
	if (count)
		cw_plugin_api.dropped(count);
}

static void note_thread(bool has_started)
{
	cw_device_tell(thread, has_started);
	cw_plugin_api.starts_own_threads(!has_started);
}

int cw_device_create_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *data)
{
	sigset_t all, old;

	note_thread(false);
	/* None of the program's signals may land on our thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);

	int failure = pthread_create(thread, NULL, run, data);

	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!failure)
		pthread_setname_np(*thread, name);
	note_thread(true);
	return failure;
}

void cw_device_flush(void)
{
	for (size_t id = 0; getpid() == owner && id < CW_COUNT(backends); id++) {
		const struct cw_device_backend *backend = backends[id];

		if (backend && backend->flush)
			backend->flush();
	}
}

static void *flush_regularly(void *unused)
{
	while (!has_finished) {
		struct timespec deadline =
			cw_timespec_of(cw_clock_ns(CLOCK_REALTIME) + FLUSH_PERIOD_NS);

		sem_timedwait(&flusher_alarm, &deadline);
		while (!sem_trywait(&flusher_alarm))
			;
		if (!has_finished)
			cw_device_flush();
	}
	return NULL;
}

void cw_device_flush_soon(void)
{
	sem_post(&flusher_alarm);
}

/* If a signal handler called exit(), the flusher may be waiting for a lock that we hold. */
static void stop_flusher(void)
{
	struct timespec deadline = cw_timespec_of(cw_clock_ns(CLOCK_REALTIME) + MAX_JOIN_NS);

	cw_device_flush_soon();
	if (has_flusher && !pthread_equal(flusher, pthread_self()))
		pthread_timedjoin_np(flusher, NULL, &deadline);
}

static void finish(void)
{
	/* A forked child has none of the vendor's threads, and would wait for them for ever. */
	if (getpid() != owner || atomic_exchange(&has_finished, true))
		return;
	/* The locks that we would need may be held further up this stack. */
	if (cw_device_is_in_tool()) {
		cw_device_problem(false, "the process exited inside a tool's callback, so no tool "
		                         "was finalised");
		return;
	}
	stop_flusher();
	for (size_t id = 0; id < CW_COUNT(backends); id++) {
		const struct cw_device_backend *backend = atomic_exchange(&backends[id], NULL);

		if (backend && backend->finish)
			backend->finish();
	}
	if (wants_flusher)
		cw_plugin_api.holds_events(false);
	cw_device_tell(finish);
}

/* The recording ends, but the program and its tools go on, so the flusher stays. */
static void hand_over(void)
{
	if (getpid() != owner || has_finished || cw_device_is_in_tool())
		return;
	for (size_t id = 0; id < CW_COUNT(backends); id++) {
		const struct cw_device_backend *backend = backends[id];

		if (backend && backend->finish)
			backend->finish();
		if (backend && backend->report_unfinished)
			backend->report_unfinished();
	}
	if (wants_flusher)
		cw_plugin_api.holds_events(false);
}

static void finish_at_exit(void)
{
	atexit(finish);
	at_quick_exit(finish);
}

static void forget_after_fork(void)
{
	for (size_t id = 0; id < CW_COUNT(backends); id++)
		backends[id] = NULL;
	wants_flusher = has_flusher = false;
	is_new_child = true;
	cw_device_observer = NULL;
	cw_device_restate_agents();
}

/* Its parent may have done no more than set markers, or list devices. */
static void adopt_child(void)
{
	owner = getpid();
	has_finished = false;
	sem_init(&flusher_alarm, 0, 0);
	if (*cw_plugin_api.settings()->tools)
		cw_device_problem(false,
		                  "tools do not see process %d, which was forked after they had "
		                  "been loaded",
		                  owner);
}

void cw_device_add_backend(const struct cw_device_backend *backend)
{
	if (atomic_exchange(&is_new_child, false))
		adopt_child();
	backends[backend->id] = backend;
	cw_plugin_api.backend_started(backend->id);
	cw_plugin_api.add_hand_over(hand_over);
	if (backend->flush && !has_finished && !atomic_exchange(&wants_flusher, true)) {
		cw_plugin_api.holds_events(true);
		has_flusher =
			!cw_device_create_thread(&flusher, "cw-gpu-flush", flush_regularly, NULL);
	}
	finish_at_exit();
}

/* It lies beside us. Our run path would not find it where a sanitizer intercepts dlopen(). */
static void *open_host(void)
{
	char path[PATH_MAX];
	Dl_info self;
	const char *slash = dladdr(&owner, &self) ? strrchr(self.dli_fname, '/') : NULL;

	snprintf(path, sizeof(path), "%.*s" CW_TOOL_HOST_FILE,
	         slash ? (int)(slash + 1 - self.dli_fname) : 0, slash ? self.dli_fname : "");
	return dlopen(path, RTLD_NOW);
}

static void load_tools(const char *paths)
{
	void *host = open_host();
	__typeof__(cw_tool_host_start) *start =
		host ? (__typeof__(start))dlsym(host, "cw_tool_host_start") : NULL;

	if (!start) {
		cw_device_problem(false, "no tool could be loaded: %s", dlerror());
		return;
	}
	cw_device_observer = start(paths);
	cw_device_tell(initialize);
	finish_at_exit();
}

bool cw_device_start(void)
{
	/* Recursive, since a tool may itself use a GPU's API as it starts. */
	static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	int kept_errno = errno;

	if (!&cw_plugin_api || !cw_plugin_api.is_recording())
		return false;
	pthread_mutex_lock(&lock);
	if (!owner) {
		owner = getpid();
		sem_init(&flusher_alarm, 0, 0);
		pthread_atfork(NULL, NULL, forget_after_fork);
		if (*cw_plugin_api.settings()->tools)
			load_tools(cw_plugin_api.settings()->tools);
	}
	pthread_mutex_unlock(&lock);
	errno = kept_errno;
	return true;
}
