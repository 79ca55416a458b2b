/* The CUDA back end's life. The driver loads it as CUDA starts, so other programs never do. */
#include <errno.h>
#include <inttypes.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/clock.h"
#include "sources/cuda/activity.h"
#include "sources/cuda/calls.h"
#include "sources/cuda/functions.h"
#include "sources/cuda/resources.h"
#include "sources/cuda/rival.h"
#include "sources/device/device.h"

#define EXIT_PATIENCE_NS (2 * CW_NS_PER_S)

static sem_t contexts_idle;

static void *wait_for_contexts(void *unused)
{
	CUcontext context;

	cw_cuda_calls_ignore_thread();
	for (size_t index = 0; (context = cw_cuda_context(index)); index++)
		if (!cw_driver.cuCtxSetCurrent(context))
			cw_driver.cuCtxSynchronize();
	sem_post(&contexts_idle);
	return NULL;
}

/* Kernels still running would come with no times. One that never ends must not hold up exit. */
static void let_kernels_end(void)
{
	struct timespec deadline = cw_timespec_of(cw_clock_ns(CLOCK_REALTIME) + EXIT_PATIENCE_NS);
	pthread_t waiter;

	sem_init(&contexts_idle, 0, 0);
	if (cw_device_create_thread(&waiter, "cw-cuda-exit", wait_for_contexts, NULL))
		return;
	if (TEMP_FAILURE_RETRY(sem_timedwait(&contexts_idle, &deadline)))
		pthread_detach(waiter);
	else
		pthread_join(waiter, NULL);
}

static void finish(void)
{
	uint64_t nr_launched = cw_cuda_nr_launched();

	let_kernels_end();
	cw_cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
	if (nr_launched > cw_cuda_nr_accounted_for())
		cw_device_problem(true,
		                  "CUPTI reported nothing of %" PRIu64
		                  " kernels that were launched. Either the GPU had a fault, or the "
		                  "program took CUPTI's records: --no-trace cuda leaves them to it",
		                  nr_launched - cw_cuda_nr_accounted_for());
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
	if (domain == CUPTI_CB_DOMAIN_RUNTIME_API || domain == CUPTI_CB_DOMAIN_DRIVER_API)
		cw_cuda_call(domain, id, data);
	else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
		cw_cuda_resource_changed(id, data);
}

/* NULL, or why not. */
static const char *start(void)
{
	static const struct cw_device_backend backend = { CW_GPU_CUDA, cw_cuda_activity_flush,
		                                          finish };
	const char *failure = cw_driver_load();
	CUpti_SubscriberHandle subscriber;

	if (failure || (failure = cw_cupti_load()))
		return failure;

	/* Subscribing makes us CUPTI's one client; otherwise a later one would take our records. */
	CUptiResult result = cw_cupti.cuptiSubscribe(&subscriber, on_callback, NULL);

	if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
		return "CUPTI serves one client, and the program's own profiler got the GPU "
		       "events. "
		       "Switch that off, or use --no-trace cuda";
	if (!result)
		result = cw_cuda_resources_enable(subscriber);
	if (!result)
		result = cw_cuda_activity_start();
	if (!result)
		result = cw_cuda_functions_enable(subscriber);
	if (result) {
		failure = "CUPTI failed";
		cw_cupti.cuptiGetResultString(result, &failure);
		return failure;
	}
	cw_cuda_watch_for_rivals();
	cw_device_add_backend(&backend);
	return NULL;
}

CW_EXPORT int InitializeInjection(void);

int InitializeInjection(void)
{
	const char *failure = cw_device_start() ? start() : NULL;

	if (failure)
		cw_device_problem(true, "GPU work was not recorded: %s", failure);
	return 1;
}
