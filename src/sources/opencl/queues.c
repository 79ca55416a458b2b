#include "sources/opencl/queues.h"

#include <string.h>

#include "sources/device/table.h"

/* Far more than there are properties. A longer list is passed on as it is. */
#define MAX_LIST_WORDS 33u
#define PROFILING ((cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE)

/* Keys and values, and a 0 at the end. */
struct property_list {
	size_t nr_words;
	cl_queue_properties words[MAX_LIST_WORDS + 2];
};

/*
 * A queue outlives the program's last release of it, and can still be reached through its events.
 * So an entry stays until a new queue has the same address.
 */
static struct cw_table queues = CW_TABLE_OF(struct cw_cl_queue);
static struct cw_table requested_lists = CW_TABLE_OF(struct property_list);

static bool add_queue(cl_command_queue handle, bool hides_profiling, struct cw_cl_queue *queue)
{
	static _Atomic uint32_t nr_queues;
	cl_command_queue_properties properties;

	if (!CW_CL_GET(clGetCommandQueueInfo, queue->device_id, handle, CL_QUEUE_DEVICE) ||
	    !CW_CL_GET(clGetCommandQueueInfo, properties, handle, CL_QUEUE_PROPERTIES))
		return false;
	queue->device = cw_cl_device(queue->device_id);
	queue->number = ++nr_queues;
	queue->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
	queue->hides_profiling = hides_profiling;
	return queue->device && cw_table_put(&queues, (uintptr_t)handle, queue);
}

bool cw_cl_find_queue(cl_command_queue handle, struct cw_cl_queue *queue)
{
	/* An extension's function may have made it behind our back. */
	return cw_table_get(&queues, (uintptr_t)handle, queue) || add_queue(handle, false, queue);
}

static bool hides_profiling(cl_command_queue handle)
{
	struct cw_cl_queue queue;

	return cw_table_get(&queues, (uintptr_t)handle, &queue) && queue.hides_profiling;
}

/* If the changed call fails, the program's own is made, for its own result. */
static void create(struct cw_cl_call *call, const union cw_cl_arguments *original, bool is_changed,
                   const struct property_list *requested)
{
	struct cw_cl_queue queue;

	if (!cw_cl_forward(call) && is_changed) {
		is_changed = false;
		call->arguments = *original;
		cw_cl_forward(call);
	}
	if (call->status != CL_SUCCESS)
		return;
	add_queue((cl_command_queue)call->returned, is_changed, &queue);
	if (is_changed && requested)
		cw_table_put(&requested_lists, call->returned, requested);
	else
		cw_table_take(&requested_lists, call->returned, NULL);
}

static void create_with_bits(struct cw_cl_call *call)
{
	const union cw_cl_arguments original = call->arguments;

	call->arguments.clCreateCommandQueue.properties |= PROFILING;
	create(call, &original, !(original.clCreateCommandQueue.properties & PROFILING), NULL);
}

/* False if it is too long. */
static bool copy_list(struct property_list *list, const cl_queue_properties *words)
{
	size_t end = 0;

	*list = (struct property_list){ 0 };
	if (!words)
		return true;
	while (end < MAX_LIST_WORDS && words[end])
		end += 2;
	if (end >= MAX_LIST_WORDS)
		return false;
	list->nr_words = end + 1;
	memcpy(list->words, words, list->nr_words * sizeof(*words));
	return true;
}

/* False if there is no need: it is on already, or the host cannot enqueue there. */
static bool add_profiling(struct property_list *list)
{
	cl_queue_properties *pair = list->words;

	while (pair[0] && pair[0] != CL_QUEUE_PROPERTIES)
		pair += 2;
	if (pair[1] & (PROFILING | CL_QUEUE_ON_DEVICE))
		return false;
	pair[0] = CL_QUEUE_PROPERTIES;
	pair[1] |= PROFILING;
	return true;
}

static void create_with_list(struct cw_cl_call *call)
{
	const union cw_cl_arguments original = call->arguments;
	struct property_list requested, changed;
	bool is_changed =
		copy_list(&requested, original.clCreateCommandQueueWithProperties.properties);

	changed = requested;
	is_changed = is_changed && add_profiling(&changed);
	if (is_changed)
		call->arguments.clCreateCommandQueueWithProperties.properties = changed.words;
	create(call, &original, is_changed, &requested);
}

static void answer_with_list(struct cw_cl_call *call, const struct property_list *list)
{
	const struct clGetCommandQueueInfo_arguments *query =
		&call->arguments.clGetCommandQueueInfo;
	const size_t bytes = list->nr_words * sizeof(*list->words);

	if (query->param_value && query->param_value_size < bytes) {
		cw_cl_answer(call, CL_INVALID_VALUE);
		return;
	}
	if (query->param_value)
		memcpy(query->param_value, list->words, bytes);
	if (query->param_value_size_ret)
		*query->param_value_size_ret = bytes;
	cw_cl_answer(call, CL_SUCCESS);
}

static void get_queue_info(struct cw_cl_call *call)
{
	const struct clGetCommandQueueInfo_arguments *query =
		&call->arguments.clGetCommandQueueInfo;
	struct property_list list;
	size_t bytes;

	/* A driver older than OpenCL 3.0 refuses the question, and so must we. */
	if (query->param_name == CL_QUEUE_PROPERTIES_ARRAY &&
	    cw_table_get(&requested_lists, (uintptr_t)query->command_queue, &list) &&
	    !cw_cl_next.clGetCommandQueueInfo(query->command_queue, query->param_name, 0, NULL,
	                                      &bytes))
		answer_with_list(call, &list);
	else if (cw_cl_forward(call) && query->param_name == CL_QUEUE_PROPERTIES &&
	         query->param_value && hides_profiling(query->command_queue))
		*(cl_command_queue_properties *)query->param_value &= ~PROFILING;
}

/* Of OpenCL 1.0. */
static void set_property(struct cw_cl_call *call)
{
	struct clSetCommandQueueProperty_arguments *change =
		&call->arguments.clSetCommandQueueProperty;
	const cl_command_queue_properties named = change->properties;
	struct cw_cl_queue queue;

	if (!change->enable)
		change->properties &= ~PROFILING;
	if (!cw_cl_forward(call) || !cw_cl_find_queue(change->command_queue, &queue))
		return;
	if (change->old_properties && queue.hides_profiling)
		*change->old_properties &= ~PROFILING;
	if (named & PROFILING)
		queue.hides_profiling = !change->enable;
	if (named & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
		queue.is_out_of_order = change->enable;
	cw_table_put(&queues, (uintptr_t)change->command_queue, &queue);
}

static void get_profiling_info(struct cw_cl_call *call)
{
	cl_event event = call->arguments.clGetEventProfilingInfo.event;
	cl_command_queue handle;

	if (CW_CL_GET(clGetEventInfo, handle, event, CL_EVENT_COMMAND_QUEUE) &&
	    hides_profiling(handle))
		cw_cl_answer(call, CL_PROFILING_INFO_NOT_AVAILABLE);
	else
		cw_cl_forward(call);
}

const struct cw_cl_hook cw_cl_queue_hooks[] = {
	{ CW_clCreateCommandQueue, CW_GPU_ROLE_OTHER, create_with_bits },
	{ CW_clCreateCommandQueueWithProperties, CW_GPU_ROLE_OTHER, create_with_list },
	{ CW_clGetCommandQueueInfo, CW_GPU_ROLE_OTHER, get_queue_info },
	{ CW_clSetCommandQueueProperty, CW_GPU_ROLE_OTHER, set_property },
	{ CW_clGetEventProfilingInfo, CW_GPU_ROLE_OTHER, get_profiling_info },
	{ 0 },
};
