#include "sources/rocm/calls.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "sources/rocm/agents.h"

static _Thread_local struct cw_rocm_call *innermost;

struct cw_rocm_call *cw_rocm_current_call(void)
{
	return innermost ? innermost->owner : NULL;
}

static uint64_t argument(const struct cw_rocm_call *call, enum cw_rocm_parameter parameter)
{
	return cw_rocm_argument(call->function, call->record, parameter);
}

/* What the call has stored where the argument points. */
static uint64_t output(const struct cw_rocm_call *call, enum cw_rocm_parameter parameter)
{
	const uint64_t *place = (const uint64_t *)argument(call, parameter);

	return place ? *place : 0;
}

static uint64_t nr_rows(const struct cw_rocm_call *call)
{
	return call->function->offsets[CW_ROCM_ROWS] ? argument(call, CW_ROCM_ROWS) : 1;
}

static void visit_arguments(const struct cw_gpu_call *call, cw_gpu_argument_visitor *visit,
                            void *data)
{
	cw_sdk_visit_arguments(((const struct cw_rocm_call *)call)->record, visit, data);
}

static void find_stream(struct cw_rocm_call *call)
{
	const struct cw_rocm_function *function = call->function;
	const char *config = (const char *)argument(call, CW_ROCM_CONFIG);

	/* A copy that names none uses the default; such a launch has its streams elsewhere. */
	call->has_stream =
		function->offsets[CW_ROCM_STREAM] || config || function->role != CW_GPU_ROLE_LAUNCH;
	call->stream = config ? *(const uint64_t *)(config + CW_HIP_CONFIG_STREAM_OFFSET)
	                      : argument(call, CW_ROCM_STREAM);
	if (!call->stream && function->is_per_thread)
		call->stream = CW_HIP_STREAM_PER_THREAD;
	if (call->has_stream)
		call->queue = cw_rocm_stream_queue(call->stream);
}

static enum cw_gpu_direction direction_of(const struct cw_rocm_call *call)
{
	if (!call->function->offsets[CW_ROCM_DIRECTION])
		return call->function->direction;
	switch (argument(call, CW_ROCM_DIRECTION)) {
	case CW_HIP_HOST_TO_HOST:
		return CW_GPU_HOST_TO_HOST;
	case CW_HIP_HOST_TO_DEVICE:
		return CW_GPU_HOST_TO_DEVICE;
	case CW_HIP_DEVICE_TO_HOST:
		return CW_GPU_DEVICE_TO_HOST;
	case CW_HIP_DEVICE_TO_DEVICE:
		return CW_GPU_DEVICE_TO_DEVICE;
	default:
		return CW_GPU_UNKNOWN_DIRECTION;
	}
}

static void read_arguments(struct cw_rocm_call *call)
{
	uint64_t bytes =
		argument(call, CW_ROCM_COUNT) * nr_rows(call) * call->function->element_bytes;

	switch (call->function->effect) {
	case CW_ROCM_ENQUEUES:
		call->direction = direction_of(call);
		call->unclaimed_bytes = bytes;
		find_stream(call);
		break;
	case CW_ROCM_LAUNCHES_GRAPH:
	case CW_ROCM_WAITS_FOR_STREAM:
	case CW_ROCM_MAKES_STREAM_WAIT:
	case CW_ROCM_RECORDS_EVENT:
		find_stream(call);
		break;
	case CW_ROCM_ALLOCATES:
	case CW_ROCM_ALLOCATES_ON_HOST:
		call->state.call.bytes = bytes;
		break;
	default:
		break;
	}
}

static struct cw_rocm_call *enter(const cw_sdk_record *record)
{
	struct cw_rocm_call *call = malloc(sizeof(*call)), *parent = innermost;
	const struct cw_rocm_function *function = cw_rocm_function(record);
	bool is_helping = parent && !function->is_hip;

	if (!call) {
		cw_device_dropped(1);
		return NULL;
	}
	*call = (struct cw_rocm_call){
		.state.call = { .backend = CW_GPU_ROCM,
		                .role = function->role,
		                .name = function->name,
		                .correlation = cw_device_correlation(CW_GPU_ROCM, record->internal),
		                .arguments = ((const struct rp_api_data *)record->payload)->args,
		                .visit_arguments = visit_arguments },
		.function = function,
		.record = record,
		.parent = parent,
		.owner = is_helping && parent->owner->function->is_hip ? parent->owner : call,
		.nr_strays_ended = cw_rocm_nr_strays_ended(),
	};
	if (call->owner == call)
		read_arguments(call);
	else
		call->state.call.role = CW_GPU_ROLE_OTHER;
	innermost = call;
	cw_device_call_enter(&call->state);
	return call;
}

static void wait_for(const struct cw_rocm_call *call, const struct cw_gpu_agent *agent,
                     uint32_t queue)
{
	uint64_t correlation = call->state.call.correlation;

	cw_device_wait(&(struct cw_gpu_wait){
		.correlation = correlation, .agent = agent, .queue = queue, .up_to = correlation });
}

static uint32_t awaited_queue(const struct cw_rocm_call *call)
{
	return cw_rocm_awaited_queue(call->queue, call->nr_strays_ended);
}

static void wait_for_event(const struct cw_rocm_call *call)
{
	/* A stream's wait cannot be placed before its GPU is known. */
	if (call->has_stream && !call->queue.agent)
		return;
	cw_device_wait_for_event((const void *)argument(call, CW_ROCM_EVENT),
	                         &(struct cw_gpu_wait){ .correlation = call->state.call.correlation,
	                                                .waiting_agent = call->queue.agent,
	                                                .waiting_queue = call->queue.number });
}

static void record_event(const struct cw_rocm_call *call)
{
	uint64_t event = argument(call, CW_ROCM_EVENT);

	if (event)
		cw_device_event_recorded((const void *)event, call->queue.agent,
		                         awaited_queue(call), call->state.call.correlation);
}

/* HIP returns early from a copy that leaves the host's memory alone. */
static bool is_blocking_copy(const struct cw_rocm_call *call)
{
	return call->function->role == CW_GPU_ROLE_COPY && !call->function->is_async &&
	       call->direction < CW_GPU_DEVICE_TO_DEVICE;
}

static void note_allocation(const struct cw_rocm_call *call)
{
	static _Atomic bool has_told;
	bool is_on_host = call->function->effect == CW_ROCM_ALLOCATES_ON_HOST;
	uint64_t pitch = output(call, CW_ROCM_PITCH);
	struct cw_gpu_allocation allocation = {
		.correlation = call->state.call.correlation,
		.agent = is_on_host ? NULL
		                    : cw_rocm_stream_queue(argument(call, CW_ROCM_STREAM)).agent,
		.address = output(call, CW_ROCM_POINTER),
		.bytes = pitch ? pitch * nr_rows(call) : call->state.call.bytes,
	};

	if (!allocation.address)
		return;
	if (is_on_host || allocation.agent)
		cw_device_allocation(&allocation);
	else if (!atomic_exchange(&has_told, true))
		cw_device_problem(false,
		                  "some allocations are left out of the GPUs' totals, as their GPU "
		                  "was chosen by UUID or by a context. Choose it by number");
}

static void note_free(const struct cw_rocm_call *call)
{
	struct cw_gpu_allocation allocation = { .correlation = call->state.call.correlation,
		                                .address = argument(call, CW_ROCM_POINTER),
		                                .is_freed = true };

	if (!allocation.address)
		return;
	cw_device_allocation(&allocation);
	if (call->function->effect == CW_ROCM_WAITS_AND_FREES)
		wait_for(call, allocation.agent ? allocation.agent : cw_rocm_current_device(),
		         CW_GPU_ALL_QUEUES);
}

static void take_effect(const struct cw_rocm_call *call)
{
	switch (call->function->effect) {
	case CW_ROCM_NO_EFFECT:
	case CW_ROCM_LAUNCHES_GRAPH:
		break;
	case CW_ROCM_ENQUEUES:
		if (is_blocking_copy(call))
			wait_for(call, call->queue.agent, awaited_queue(call));
		record_event(call);
		break;
	case CW_ROCM_WAITS_FOR_ALL:
		wait_for(call, NULL, CW_GPU_ALL_QUEUES);
		break;
	case CW_ROCM_WAITS_FOR_DEVICE:
		wait_for(call, cw_rocm_current_device(), CW_GPU_ALL_QUEUES);
		break;
	case CW_ROCM_WAITS_FOR_STREAM:
		wait_for(call, call->queue.agent, awaited_queue(call));
		break;
	case CW_ROCM_WAITS_FOR_EVENT:
	case CW_ROCM_MAKES_STREAM_WAIT:
		wait_for_event(call);
		break;
	case CW_ROCM_RECORDS_EVENT:
		record_event(call);
		break;
	case CW_ROCM_DESTROYS_EVENT:
		cw_device_event_destroyed((const void *)argument(call, CW_ROCM_EVENT));
		break;
	case CW_ROCM_ALLOCATES:
	case CW_ROCM_ALLOCATES_ON_HOST:
		note_allocation(call);
		break;
	case CW_ROCM_FREES:
	case CW_ROCM_WAITS_AND_FREES:
		note_free(call);
		break;
	case CW_ROCM_CREATES_STREAM:
		cw_rocm_stream_created(
			output(call, CW_ROCM_STREAM),
			!(argument(call, CW_ROCM_FLAGS) & CW_HIP_STREAM_NON_BLOCKING));
		break;
	case CW_ROCM_DESTROYS_STREAM:
		cw_rocm_stream_destroyed(argument(call, CW_ROCM_STREAM));
		break;
	case CW_ROCM_SETS_DEVICE:
		cw_rocm_set_current_device(
			cw_rocm_agent_of_device((int)argument(call, CW_ROCM_DEVICE)));
		break;
	case CW_ROCM_SETS_CONTEXT:
		cw_rocm_set_current_device(NULL);
		break;
	}
}

static void leave(struct cw_rocm_call *call, const cw_sdk_record *record)
{
	uint64_t returned = cw_rocm_returned(call->function, record);

	call->record = record;
	if (call->function->returns_status)
		call->state.call.result = (int32_t)returned;
	else
		call->state.call.returned = returned;
	if (call->owner == call && !call->state.call.result)
		take_effect(call);
	cw_device_call_exit(&call->state);
	innermost = call->parent;
	free(call);
}

void cw_rocm_hear_call(const cw_sdk_record *record, rp_user_data_t *slot)
{
	if (record->phase == RP_PHASE_ENTER)
		slot->ptr = enter(record);
	else if (slot->ptr)
		leave(slot->ptr, record);
}
