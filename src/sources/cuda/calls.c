#include "sources/cuda/calls.h"

#include <stdatomic.h>

#include "sources/cuda/correlation.h"
#include "sources/cuda/functions.h"
#include "sources/cuda/resources.h"
#include "sources/device/device.h"

/* The program's own call. Those that the runtime makes of the driver for it are left out. */
static _Thread_local struct current {
	struct cw_device_call state; /* first, for the cast in visit_arguments() */
	const struct cw_cuda_function *function;
} current;

static _Atomic uint64_t nr_launched;
static _Atomic int nr_captures;

uint64_t cw_cuda_correlation(uint32_t id)
{
	static _Atomic uint64_t landmark;

	return cw_device_correlation(CW_GPU_CUDA, cw_cuda_widen(&landmark, id));
}

void cw_cuda_calls_ignore_thread(void)
{
	static const struct cw_cuda_function endless;

	current.function = &endless;
}

uint64_t cw_cuda_nr_launched(void)
{
	return nr_launched;
}

static uint64_t value_of(const struct cw_parameter *parameter, const struct cw_gpu_call *call)
{
	return parameter && call->arguments ? cw_parameter_value(parameter, call->arguments) : 0;
}

static void *handle_of(const struct cw_parameter *parameter, const struct cw_gpu_call *call)
{
	return (void *)value_of(parameter, call);
}

static void visit_arguments(const struct cw_gpu_call *call, cw_gpu_argument_visitor *visit,
                            void *data)
{
	cw_parameters_visit(((const struct current *)call)->function->parameters, call->arguments,
	                    visit, data);
}

/* Each such function stores the address through its first argument. */
static void note_allocation(const struct cw_cuda_function *function, const struct cw_gpu_call *call,
                            const struct cw_gpu_agent *agent)
{
	const uint64_t *address = handle_of(function->parameters, call);
	const size_t *pitch = handle_of(function->pitch, call);
	uint64_t bytes = pitch ? *pitch * value_of(function->height, call) : call->bytes;

	if (address && *address)
		cw_device_allocation(&(struct cw_gpu_allocation){ .correlation = call->correlation,
		                                                  .agent = agent,
		                                                  .address = *address,
		                                                  .bytes = bytes });
}

static void note_free(const struct cw_cuda_function *function, const struct cw_gpu_call *call)
{
	cw_device_allocation(
		&(struct cw_gpu_allocation){ .correlation = call->correlation,
	                                     .address = value_of(function->parameters, call),
	                                     .is_freed = true });
}

static void note_use_of_stream(const struct cw_cuda_function *function,
                               const struct cw_gpu_call *call, CUcontext context,
                               struct cw_gpu_wait *wait)
{
	const struct cw_gpu_agent *agent =
		cw_cuda_stream_agent(context, handle_of(function->stream, call),
	                             function->has_stream_for_each_thread, &wait->queue);

	if (!agent)
		return;
	if (function->effect == CW_CUDA_RECORDS_EVENT) {
		cw_device_event_recorded(handle_of(function->event, call), agent, wait->queue,
		                         call->correlation);
	} else if (function->effect == CW_CUDA_MAKES_STREAM_WAIT) {
		wait->waiting_agent = agent;
		wait->waiting_queue = wait->queue;
		cw_device_wait_for_event(handle_of(function->event, call), wait);
	} else {
		wait->agent = agent;
		cw_device_wait(wait);
	}
}

static void note_effect(const struct cw_cuda_function *function, const struct cw_gpu_call *call,
                        CUcontext context)
{
	struct cw_gpu_wait wait = { .correlation = call->correlation,
		                    .queue = CW_GPU_ALL_QUEUES,
		                    .up_to = call->correlation };

	switch (function->effect) {
	case CW_CUDA_LAUNCHES_KERNEL:
		nr_launched += !nr_captures;
		break;
	case CW_CUDA_BEGINS_CAPTURE:
	case CW_CUDA_ENDS_CAPTURE:
		nr_captures += function->effect == CW_CUDA_BEGINS_CAPTURE ? 1 : -1;
		break;
	case CW_CUDA_ALLOCATES:
		note_allocation(function, call, cw_cuda_context_agent(context));
		break;
	case CW_CUDA_ALLOCATES_ON_HOST:
		note_allocation(function, call, NULL);
		break;
	case CW_CUDA_FREES:
		note_free(function, call);
		break;
	case CW_CUDA_FREES_AFTER_WAITING:
		note_free(function, call);
		/* fall through */
	case CW_CUDA_WAITS_FOR_DEVICE:
		wait.agent = cw_cuda_context_agent(context);
		cw_device_wait(&wait);
		break;
	case CW_CUDA_WAITS_FOR_EVENT:
		cw_device_wait_for_event(handle_of(function->event, call), &wait);
		break;
	case CW_CUDA_WAITS_FOR_STREAM:
	case CW_CUDA_MAKES_STREAM_WAIT:
	case CW_CUDA_RECORDS_EVENT:
		note_use_of_stream(function, call, context, &wait);
		break;
	case CW_CUDA_DESTROYS_EVENT:
		cw_device_event_destroyed(handle_of(function->event, call));
		break;
	case CW_CUDA_RESUMES:
	case CW_CUDA_PAUSES:
		cw_device_set_paused(function->effect == CW_CUDA_PAUSES, false, call->name);
		break;
	case CW_CUDA_NO_EFFECT:
		break;
	}
}

static void enter(struct current *self, const struct cw_cuda_function *function,
                  const CUpti_CallbackData *data)
{
	struct cw_gpu_call *call = &self->state.call;

	self->function = function;
	*call = (struct cw_gpu_call){
		.backend = CW_GPU_CUDA,
		.role = function->role,
		.name = function->name,
		.correlation = cw_cuda_correlation(data->correlationId),
		.arguments = data->functionParams,
		.visit_arguments = visit_arguments,
	};
	call->bytes = value_of(function->bytes, call);
	cw_device_call_enter(&self->state);
}

static void leave(struct current *self, const CUpti_CallbackData *data)
{
	struct cw_gpu_call *call = &self->state.call;
	CUcontext context = data->context;

	/* Both APIs return an enum. */
	call->result = data->functionReturnValue ? *(const int *)data->functionReturnValue : 0;
	call->arguments = data->functionParams;
	/* The runtime makes its context during the first call that needs one. */
	if (!context && !call->result && self->function->effect)
		cw_driver.cuCtxGetCurrent(&context);
	/* A capture that was spoilt has ended all the same. */
	if (!call->result || (self->function->effect == CW_CUDA_ENDS_CAPTURE &&
	                      call->result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED))
		note_effect(self->function, call, context);
	cw_device_call_exit(&self->state);
	self->function = NULL;
}

void cw_cuda_call(CUpti_CallbackDomain domain, CUpti_CallbackId id, const CUpti_CallbackData *data)
{
	const struct cw_cuda_function *function = cw_cuda_function(domain, id);
	struct current *self = &current;

	if (function && data->callbackSite == CUPTI_API_ENTER && !self->function)
		enter(self, function, data);
	else if (function && data->callbackSite == CUPTI_API_EXIT && self->function == function)
		leave(self, data);
}
