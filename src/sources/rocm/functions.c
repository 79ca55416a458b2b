#include "sources/rocm/functions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "sources/device/device.h"

#define RULE(pattern, role, effect)                           \
	{                                                     \
		pattern, CW_GPU_ROLE_##role, CW_ROCM_##effect \
	}

/* Patterns as in ksh. The first that matches applies. */
static const struct rule {
	const char *pattern;
	enum cw_gpu_role role;
	enum cw_rocm_effect effect;
} rules[] = {
	RULE("hipLaunchHostFunc*", OTHER, NO_EFFECT),
	RULE("hipGraphLaunch*", LAUNCH, LAUNCHES_GRAPH),
	RULE("hip?(Ext|Hcc|Drv)?(Module)Launch*", LAUNCH, ENQUEUES),
	RULE("hip?(Drv)Mem@(cpy|Prefetch)*", COPY, ENQUEUES),
	RULE("hipMemset*", MEMSET, ENQUEUES),
	RULE("hip@(Device|Ctx)Synchronize", SYNC, WAITS_FOR_DEVICE),
	RULE("hipStreamSynchronize*", SYNC, WAITS_FOR_STREAM),
	RULE("hipEventSynchronize", SYNC, WAITS_FOR_EVENT),
	RULE("hipStreamWaitEvent*", SYNC, MAKES_STREAM_WAIT),
	RULE("hip@(StreamWaitValue|WaitExternalSemaphores)*", SYNC, NO_EFFECT),
	RULE("hipEventRecord*", EVENT, RECORDS_EVENT),
	RULE("hipEventDestroy", OTHER, DESTROYS_EVENT),
	RULE("hip@(MallocHost|MemAllocHost|?(Ext)Host@(Malloc|Alloc))", ALLOCATE,
	     ALLOCATES_ON_HOST),
	RULE("hip@(Malloc*Array|Malloc3D|*Array?(3D)Create)", ALLOCATE, NO_EFFECT),
	RULE("hip@(?(Ext)Malloc*|MemAllocPitch|MemCreate)", ALLOCATE, ALLOCATES),
	RULE("hip@(Free*Array|*ArrayDestroy)", FREE, NO_EFFECT),
	RULE("hip@(FreeAsync|MemRelease)", FREE, FREES),
	RULE("hip@(Free|FreeHost|HostFree)", FREE, WAITS_AND_FREES),
	RULE("hip@(Init|@(Module|Library)Load*|GraphInstantiate*|GraphUpload)", LOAD, NO_EFFECT),
	RULE("hip?(Ext)StreamCreate*", OTHER, CREATES_STREAM),
	RULE("hipStreamDestroy", OTHER, DESTROYS_STREAM),
	RULE("hipSetDevice", OTHER, SETS_DEVICE),
	RULE("hipCtxCreate", LOAD, SETS_CONTEXT),
	RULE("hipCtx@(Set|Push|Pop)Current", OTHER, SETS_CONTEXT),
	/* HSA's have these roles only outside a call of HIP. */
	RULE("hsa_@(memory_copy|amd_memory_async_copy*)", COPY, NO_EFFECT),
	RULE("hsa_amd_memory_fill", MEMSET, NO_EFFECT),
	RULE("hsa_?(amd_)signal_?(group_)wait_*", SYNC, WAITS_FOR_ALL),
};

/* Those whose result is a value, or nothing. */
static const char *const without_status[] = {
	"__hip!(@(Push|Pop)CallConfiguration)",
	"hip@(ApiName|CreateChannelDesc|GetError*|GetStreamDeviceId|KernelNameRef*)",
	"hsa_?(amd_)signal_@(wait|load|?(silent_)store|exchange|cas|add|subtract|and|or|xor)_*",
	"hsa_queue_@(load|store|cas|add)_*",
};

/* By enum cw_gpu_direction. An array is on the device. */
static const char *const directions[] = { "",          "*HtoH*",       "*Hto[DA]*",
	                                  "*[DA]toH*", "*[DA]to[DA]*", "*Peer*" };

static const char *const parameter_names[CW_ROCM_NR_PARAMETERS] = {
	[CW_ROCM_STREAM] = "stream",
	[CW_ROCM_CONFIG] = "config",
	[CW_ROCM_EVENT] = "@(event|stopEvent)",
	[CW_ROCM_POINTER] = "@(ptr|dev_ptr|dptr|handle)",
	[CW_ROCM_COUNT] = "@(size|sizeBytes|count|ByteCount|width|widthInBytes)",
	[CW_ROCM_ROWS] = "height",
	[CW_ROCM_PITCH] = "pitch",
	[CW_ROCM_DIRECTION] = "kind",
	[CW_ROCM_DEVICE] = "deviceId",
	[CW_ROCM_FLAGS] = "flags",
};

/* By kind and operation. */
static struct cw_rocm_function *functions[RP_HIP_COMPILER_API + 1];

static bool matches(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH);
}

static void describe(struct cw_rocm_function *function, enum rp_kind kind)
{
	const char *name = function->name;

	function->is_hip = kind >= RP_HIP_RUNTIME_API;
	function->returns_status = true;
	for (size_t i = 0; i < CW_COUNT(without_status); i++)
		function->returns_status &= !matches(without_status[i], name);
	for (const struct rule *rule = rules; rule < rules + CW_COUNT(rules); rule++) {
		if (matches(rule->pattern, name)) {
			function->role = rule->role;
			function->effect = rule->effect;
			break;
		}
	}
	for (unsigned i = 0; function->role == CW_GPU_ROLE_COPY && i < CW_COUNT(directions); i++)
		if (matches(directions[i], name))
			function->direction = i;
	function->is_async = strstr(name, "Async");
	function->is_per_thread = strstr(name, "_spt");
	function->element_bytes = strstr(name, "Batch") ? 0
	                          : strstr(name, "D32") ? 4
	                          : strstr(name, "D16") ? 2
	                                                : 1;
}

struct selection {
	rp_tracing_operation_t *operations;
	size_t count;
};

static int count_operation(rp_callback_tracing_kind_t kind, rp_tracing_operation_t operation,
                           void *data)
{
	size_t *count = data;

	*count = CW_MAX(*count, (size_t)operation + 1);
	return 0;
}

static int select_operation(rp_callback_tracing_kind_t kind, rp_tracing_operation_t operation,
                            void *data)
{
	struct cw_rocm_function *function = &functions[kind][operation];
	struct selection *selection = data;
	const char *name = NULL;

	cw_sdk.query_callback_tracing_kind_operation_name(kind, operation, &name, NULL);
	/* The SDK's own text need not last. */
	if (!name || !(function->name = strdup(name)))
		return 0;
	describe(function, kind);
	if (cw_device_wants_calls(function->name, function->role) || function->effect)
		selection->operations[selection->count++] = operation;
	return 0;
}

rp_status_t cw_rocm_functions_subscribe(enum rp_kind kind, cw_sdk_handler *handler)
{
	size_t count = 0;
	rp_status_t status =
		cw_sdk.iterate_callback_tracing_kind_operations(kind, count_operation, &count);

	if (status || !count)
		return status;

	struct selection selection = { calloc(count, sizeof(*selection.operations)) };

	functions[kind] = calloc(count, sizeof(**functions));
	status = functions[kind] && selection.operations
	                 ? cw_sdk.iterate_callback_tracing_kind_operations(kind, select_operation,
	                                                                   &selection)
	                 : RP_STATUS_ERROR;
	if (!status && selection.count)
		status = cw_sdk_subscribe(kind, selection.operations, selection.count, handler);
	free(selection.operations);
	return status;
}

static int learn_offset(const struct cw_gpu_argument *argument, void *data)
{
	const cw_sdk_record *record = data;

	for (unsigned i = 0; i < CW_ROCM_NR_PARAMETERS; i++)
		if (matches(parameter_names[i], argument->name))
			functions[record->kind][record->operation].offsets[i] =
				(uint16_t)((const char *)argument->address -
			                   (const char *)record->payload);
	return 0;
}

const struct cw_rocm_function *cw_rocm_function(const cw_sdk_record *record)
{
	struct cw_rocm_function *function = &functions[record->kind][record->operation];

	/* Threads that race here store the same. */
	if (function->effect && function->is_hip && !function->has_offsets) {
		cw_sdk_visit_arguments(record, learn_offset, (void *)record);
		function->has_offsets = true;
	}
	return function;
}

uint64_t cw_rocm_argument(const struct cw_rocm_function *function, const cw_sdk_record *record,
                          enum cw_rocm_parameter parameter)
{
	uint16_t offset = function->offsets[parameter];
	const void *address = (const char *)record->payload + offset;

	if (!offset)
		return 0;
	return parameter >= CW_ROCM_DIRECTION ? *(const uint32_t *)address
	                                      : *(const uint64_t *)address;
}

uint64_t cw_rocm_returned(const struct cw_rocm_function *function, const cw_sdk_record *record)
{
	const struct rp_api_data *payload = record->payload;
	size_t result_bytes = function->is_hip ? RP_HIP_RESULT_BYTES : RP_HSA_RESULT_BYTES;

	return *(const uint64_t *)((const char *)payload + payload->size - result_bytes);
}
