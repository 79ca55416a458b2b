/* The CUDA plug-in's life. The driver loads it as CUDA starts, so other programs never do. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "runtime/plugin.h"
#include "sources/cuda/activity.h"

#define FLUSH_PERIOD_NS (100 * CW_NS_PER_MS)

struct context {
	CUcontext handle;
	struct context *next;
};

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct context *contexts;

static pid_t owner;
static pthread_t flusher;
static bool has_flusher;
static sem_t stop_flushing;

static void CUPTIAPI track_context(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                   const void *data)
{
	CUcontext handle = ((const CUpti_ResourceData *)data)->context;
	struct context **link = &contexts, *context;

	pthread_mutex_lock(&contexts_lock);
	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
		if (!*link && (*link = calloc(1, sizeof(**link))))
			(*link)->handle = handle;
	} else if ((context = *link)) {
		*link = context->next;
		free(context);
	}
	pthread_mutex_unlock(&contexts_lock);
}

/* Unforced: a forced flush would cost the kernels that are running their times. */
static void *flush_regularly(void *unused)
{
	struct timespec deadline;

	pthread_setname_np(pthread_self(), "causeway-cuda");
	do {
		cw_cupti.cuptiActivityFlushAll(0);
		deadline = cw_timespec_of(cw_clock_ns(CLOCK_REALTIME) + FLUSH_PERIOD_NS);
	} while (sem_timedwait(&stop_flushing, &deadline) && cw_plugin_api.is_recording());
	return NULL;
}

static void start_flusher(void)
{
	sigset_t all, old;

	/* None of the program's signals may land on our thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	sem_init(&stop_flushing, 0, 0);
	has_flusher = !pthread_create(&flusher, NULL, flush_regularly, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static sem_t contexts_idle;

static void *wait_for_contexts(void *unused)
{
	for (size_t index = 0;; index++) {
		pthread_mutex_lock(&contexts_lock);

		const struct context *context = contexts;

		for (size_t i = 0; context && i < index; i++)
			context = context->next;

		CUcontext handle = context ? context->handle : NULL;

		pthread_mutex_unlock(&contexts_lock);
		if (!handle)
			break;
		if (!cw_cupti.set_context(handle))
			cw_cupti.synchronize_context();
	}
	sem_post(&contexts_idle);
	return NULL;
}

/* Kernels still running would come with no times. One that never ends must not hold up exit. */
static void let_kernels_end(void)
{
	struct timespec deadline = cw_timespec_of(cw_clock_ns(CLOCK_REALTIME) + 2 * CW_NS_PER_S);
	pthread_t waiter;

	sem_init(&contexts_idle, 0, 0);
	if (!cw_cupti.set_context || !cw_cupti.synchronize_context ||
	    pthread_create(&waiter, NULL, wait_for_contexts, NULL))
		return;
	if (TEMP_FAILURE_RETRY(sem_timedwait(&contexts_idle, &deadline)))
		pthread_detach(waiter);
	else
		pthread_join(waiter, NULL);
}

static void finish(void)
{
	/* A forked child that flushes hangs. */
	if (getpid() != owner)
		return;
	sem_post(&stop_flushing);
	if (has_flusher)
		pthread_join(flusher, NULL);
	let_kernels_end();
	cw_cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	cw_plugin_api.holds_events(false);
}

/* NULL, or why not. */
static const char *start(void)
{
	const char *failure = cw_cupti_load();
	CUpti_SubscriberHandle subscriber;

	if (failure)
		return failure;

	/* Subscribing makes us CUPTI's one client; otherwise a later one would take our records. */
	CUptiResult result = cw_cupti.cuptiSubscribe(&subscriber, track_context, NULL);

	if (!result)
		result = cw_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
		                                      CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
	if (!result)
		result = cw_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
		                                      CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
	if (!result)
		result = cw_cuda_activity_start();
	if (result) {
		failure = "CUPTI failed";
		cw_cupti.cuptiGetResultString(result, &failure);
		return failure;
	}
	owner = getpid();
	cw_plugin_api.holds_events(true);
	start_flusher();
	atexit(finish);
	return NULL;
}

CW_EXPORT int InitializeInjection(void);

int InitializeInjection(void)
{
	const char *failure = &cw_plugin_api && cw_plugin_api.is_recording() ? start() : NULL;
	char message[512];

	if (failure) {
		snprintf(message, sizeof(message), "GPU work was not recorded: %s", failure);
		cw_plugin_api.problem(true, message);
	}
	return 1;
}
