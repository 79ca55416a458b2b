#include "sources/opencl/calls.h"

#include <errno.h>
#include <string.h>

cl_icd_dispatch cw_cl_next;

static _Thread_local uint64_t current_correlation;

static const char *const common_names[CW_CL_NR_COMMON][5] = {
	[CW_CL_QUEUE] = { "command_queue" },
	[CW_CL_EVENT] = { "event" },
	[CW_CL_NR_AWAITED] = { "num_events_in_wait_list", "num_events" },
	[CW_CL_AWAITED] = { "event_wait_list", "event_list" },
	[CW_CL_BLOCKING] = { "blocking_read", "blocking_write", "blocking_copy", "blocking_map" },
	[CW_CL_STATUS] = { "errcode_ret" },
	[CW_CL_BYTES] = { "size" },
	[CW_CL_REGION] = { "region" },
	[CW_CL_IMAGE] = { "image", "src_image", "dst_image" },
	[CW_CL_MAP_FLAGS] = { "map_flags", "flags" },
	[CW_CL_MAPPED] = { "mapped_ptr", "svm_ptr" },
	[CW_CL_MEMORY] = { "buffer", "image", "memobj" },
	[CW_CL_CONTEXT] = { "context" },
	[CW_CL_KERNEL] = { "kernel" },
};

void cw_cl_add_hooks(const struct cw_cl_hook *hooks)
{
	for (; hooks->role || hooks->run; hooks++)
		cw_cl_functions[hooks->function].hook = *hooks;
}

static const struct cw_parameter *find_parameter(const struct cw_parameter *list,
                                                 const char *const *names)
{
	for (; list->name; list++)
		for (const char *const *name = names; *name; name++)
			if (!strcmp(list->name, *name))
				return list;
	return NULL;
}

void cw_cl_prepare_functions(void)
{
	for (size_t id = 0; id < CW_CL_NR_FUNCTIONS; id++) {
		struct cw_cl_function *function = &cw_cl_functions[id];

		function->is_traced = cw_device_wants_calls(function->name, function->hook.role);
		for (size_t which = 0; which < CW_CL_NR_COMMON; which++)
			function->common[which] =
				find_parameter(function->parameters, common_names[which]);
	}
}

uint64_t cw_cl_number(const struct cw_cl_call *call, enum cw_cl_common which)
{
	const struct cw_parameter *parameter = call->function->common[which];

	return parameter ? cw_parameter_value(parameter, &call->arguments) : 0;
}

void *cw_cl_pointer(const struct cw_cl_call *call, enum cw_cl_common which)
{
	return (void *)(uintptr_t)cw_cl_number(call, which);
}

void cw_cl_replace(struct cw_cl_call *call, enum cw_cl_common which, const void *pointer)
{
	memcpy((char *)&call->arguments + call->function->common[which]->offset, &pointer,
	       sizeof(pointer));
}

uint64_t cw_cl_correlation(void)
{
	return current_correlation;
}

bool cw_cl_forward(struct cw_cl_call *call)
{
	const struct cw_cl_function *function = call->function;

	if (function->common[CW_CL_STATUS] && !cw_cl_pointer(call, CW_CL_STATUS))
		cw_cl_replace(call, CW_CL_STATUS, &call->status);
	errno = call->program_errno;
	call->returned = function->forward(&call->arguments);
	call->program_errno = errno;

	const cl_int *status = cw_cl_pointer(call, CW_CL_STATUS);

	if (function->returns_status)
		call->status = (cl_int)call->returned;
	else if (status)
		call->status = *status;
	return call->status == CL_SUCCESS;
}

void cw_cl_answer(struct cw_cl_call *call, cl_int status)
{
	call->status = status;
	call->returned = (uintptr_t)status;
}

static void visit_arguments(const struct cw_gpu_call *shown, cw_gpu_argument_visitor *visit,
                            void *data)
{
	const struct cw_cl_call *call =
		(const void *)((const char *)shown - offsetof(struct cw_cl_call, traced.call));

	cw_parameters_visit(call->function->parameters, shown->arguments, visit, data);
}

uintptr_t cw_cl_run(const struct cw_cl_function *function, const union cw_cl_arguments *arguments)
{
	static _Atomic uint64_t nr_calls;
	const struct cw_cl_hook *hook = &function->hook;
	const uint64_t outer_correlation = current_correlation;
	struct cw_cl_call call; /* Most of it is for tools, and is not worth clearing. */

	call.function = function;
	call.arguments = *arguments;
	call.status = CL_SUCCESS;
	call.program_errno = errno;
	if (function->is_traced) {
		current_correlation = cw_device_correlation(CW_GPU_OPENCL, ++nr_calls);
		call.traced.call = (struct cw_gpu_call){
			.backend = CW_GPU_OPENCL,
			.role = hook->role,
			.name = function->name,
			.correlation = current_correlation,
			.bytes = hook->role == CW_GPU_ROLE_ALLOCATE
			                 ? cw_cl_number(&call, CW_CL_BYTES)
			                 : 0,
			.arguments = arguments,
			.visit_arguments = visit_arguments,
		};
		cw_device_call_enter(&call.traced);
	}
	if (hook->run)
		hook->run(&call);
	else
		cw_cl_forward(&call);
	if (function->is_traced) {
		call.traced.call.result = call.status;
		call.traced.call.returned = function->returns_status ? 0 : call.returned;
		cw_device_call_exit(&call.traced);
	}
	current_correlation = outer_correlation;
	errno = call.program_errno;
	return call.returned;
}
