#include "sources/opencl/commands.h"

#include "base/clock.h"
#include "sources/device/table.h"

/* An event stands for the work of its queue up to its own command. */
struct place {
	const struct cw_gpu_agent *agent;
	uint64_t correlation;
	uint32_t queue;
};

/* Those that the program holds. The table counts its references. */
static struct cw_table events = CW_TABLE_OF(struct place);

static struct place place_in(const struct cw_cl_queue *queue)
{
	return (struct place){ queue->device->agent, cw_cl_correlation(), queue->number };
}

/* `waiter` is NULL for the calling thread. */
static void report_wait(const struct cw_cl_queue *waiter, struct place awaited)
{
	cw_device_wait(&(struct cw_gpu_wait){
		.correlation = cw_cl_correlation(),
		.waiting_agent = waiter ? waiter->device->agent : NULL,
		.waiting_queue = waiter ? waiter->number : 0,
		.agent = awaited.agent,
		.queue = awaited.queue,
		.up_to = awaited.correlation,
	});
}

/* A user event is in no queue, and is left out. */
static void report_wait_list(const struct cw_cl_call *call, const struct cw_cl_queue *waiter)
{
	const cl_event *list = cw_cl_pointer(call, CW_CL_AWAITED);
	struct place place;

	for (uint64_t i = 0; list && i < cw_cl_number(call, CW_CL_NR_AWAITED); i++)
		if (cw_table_get(&events, (uintptr_t)list[i], &place))
			report_wait(waiter, place);
}

static void add_operation(const struct cw_cl_call *call, struct cw_cl_command *command)
{
	if (!command->event || (command->is_shared && cw_cl_next.clRetainEvent(command->event))) {
		cw_device_dropped(1);
		return;
	}
	command->operation.correlation = cw_cl_correlation();
	command->operation.agent = command->queue.device->agent;
	command->operation.queue = command->queue.number;
	call->function->hook.describe(call, command);
	cw_cl_pending_add(command);
}

void cw_cl_enqueue(struct cw_cl_call *call)
{
	const bool is_work = call->function->hook.describe;
	const cl_event *wanted_event = cw_cl_pointer(call, CW_CL_EVENT);
	struct cw_cl_command command = { .is_shared = wanted_event };
	const struct cw_cl_queue *queue = &command.queue;

	if (is_work && !wanted_event)
		cw_cl_replace(call, CW_CL_EVENT, &command.event);
	command.times.called_ns = cw_monotonic_ns();
	if (!cw_cl_forward(call))
		return;
	command.times.returned_ns = cw_monotonic_ns();
	if (!cw_cl_find_queue(cw_cl_pointer(call, CW_CL_QUEUE), &command.queue)) {
		if (command.event)
			cw_cl_next.clReleaseEvent(command.event);
		cw_device_dropped(1);
		return;
	}
	report_wait_list(call, queue);
	if (wanted_event) {
		const struct place place = place_in(queue);

		command.event = *wanted_event;
		cw_device_dropped(!cw_table_put(&events, (uintptr_t)command.event, &place));
	}
	if (is_work)
		add_operation(call, &command);
	if (cw_cl_number(call, CW_CL_BLOCKING)) {
		report_wait(NULL, place_in(queue));
		cw_cl_pending_collect();
	}
}

/* Without a list it waits for all before it, which in an ordered queue goes without saying. */
static void enqueue_fence(struct cw_cl_call *call)
{
	struct cw_cl_queue queue;

	cw_cl_enqueue(call);
	if (call->status == CL_SUCCESS && !cw_cl_number(call, CW_CL_NR_AWAITED) &&
	    cw_cl_find_queue(cw_cl_pointer(call, CW_CL_QUEUE), &queue) && queue.is_out_of_order)
		report_wait(&queue, place_in(&queue));
}

static void finish_queue(struct cw_cl_call *call)
{
	struct cw_cl_queue queue;

	if (cw_cl_forward(call) && cw_cl_find_queue(cw_cl_pointer(call, CW_CL_QUEUE), &queue))
		report_wait(NULL, place_in(&queue));
	cw_cl_pending_collect();
}

static void wait_for_events(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		report_wait_list(call, NULL);
	cw_cl_pending_collect();
}

static void retain_event(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		cw_table_retain(&events, cw_cl_number(call, CW_CL_EVENT));
}

/* Ours goes first: once the driver has freed it, another thread may get the address. */
static void release_event(struct cw_cl_call *call)
{
	cw_table_release(&events, cw_cl_number(call, CW_CL_EVENT), NULL);
	cw_cl_forward(call);
}

static void get_event_info(struct cw_cl_call *call)
{
	const struct clGetEventInfo_arguments *query = &call->arguments.clGetEventInfo;

	if (cw_cl_forward(call) && query->param_name == CL_EVENT_REFERENCE_COUNT &&
	    query->param_value && cw_cl_pending_holds(query->event))
		--*(cl_uint *)query->param_value;
}

/* Our events would keep the context alive. */
static void release_context(struct cw_cl_call *call)
{
	cw_cl_pending_try_collect();
	cw_cl_forward(call);
}

const struct cw_cl_hook cw_cl_command_hooks[] = {
	{ CW_clFinish, CW_GPU_ROLE_SYNC, finish_queue },
	{ CW_clWaitForEvents, CW_GPU_ROLE_SYNC, wait_for_events },
	{ CW_clEnqueueWaitForEvents, CW_GPU_ROLE_SYNC, cw_cl_enqueue },
	{ CW_clEnqueueBarrier, CW_GPU_ROLE_SYNC, enqueue_fence },
	{ CW_clEnqueueBarrierWithWaitList, CW_GPU_ROLE_SYNC, enqueue_fence },
	{ CW_clEnqueueMarker, CW_GPU_ROLE_EVENT, enqueue_fence },
	{ CW_clEnqueueMarkerWithWaitList, CW_GPU_ROLE_EVENT, enqueue_fence },
	{ CW_clSetUserEventStatus, CW_GPU_ROLE_EVENT },
	{ CW_clEnqueueAcquireGLObjects, CW_GPU_ROLE_SYNC, cw_cl_enqueue },
	{ CW_clEnqueueReleaseGLObjects, CW_GPU_ROLE_SYNC, cw_cl_enqueue },
	{ CW_clEnqueueAcquireEGLObjectsKHR, CW_GPU_ROLE_SYNC, cw_cl_enqueue },
	{ CW_clEnqueueReleaseEGLObjectsKHR, CW_GPU_ROLE_SYNC, cw_cl_enqueue },
	{ CW_clRetainEvent, CW_GPU_ROLE_OTHER, retain_event },
	{ CW_clReleaseEvent, CW_GPU_ROLE_OTHER, release_event },
	{ CW_clGetEventInfo, CW_GPU_ROLE_OTHER, get_event_info },
	{ CW_clReleaseContext, CW_GPU_ROLE_OTHER, release_context },
	{ 0 },
};
