#include "sources/cuda/functions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "sources/cuda/signatures.h"
#include "sources/device/device.h"

/* CUDA 13 has about 830 in the driver. */
#define MAX_FUNCTIONS 2048u

/* Matched against the name after "cu" or "cuda". The first that fits counts. */
static const struct purpose {
	const char *pattern;
	enum cw_gpu_role role;
	enum cw_cuda_effect effect;
} purposes[] = {
	{ "LaunchHostFunc", CW_GPU_ROLE_LAUNCH },
	{ "Launch*", CW_GPU_ROLE_LAUNCH, CW_CUDA_LAUNCHES_KERNEL },
	{ "GraphLaunch", CW_GPU_ROLE_LAUNCH },
	{ "Memcpy*", CW_GPU_ROLE_COPY },
	{ "MemPrefetch*", CW_GPU_ROLE_COPY },
	{ "Memset*", CW_GPU_ROLE_MEMSET },
	{ "@(Device|Thread|Ctx)Synchronize", CW_GPU_ROLE_SYNC, CW_CUDA_WAITS_FOR_DEVICE },
	{ "StreamSynchronize", CW_GPU_ROLE_SYNC, CW_CUDA_WAITS_FOR_STREAM },
	{ "EventSynchronize", CW_GPU_ROLE_SYNC, CW_CUDA_WAITS_FOR_EVENT },
	{ "StreamWaitEvent", CW_GPU_ROLE_SYNC, CW_CUDA_MAKES_STREAM_WAIT },
	{ "EventRecord*", CW_GPU_ROLE_EVENT, CW_CUDA_RECORDS_EVENT },
	{ "EventDestroy", CW_GPU_ROLE_OTHER, CW_CUDA_DESTROYS_EVENT },
	{ "@(Malloc|MemAlloc)Host", CW_GPU_ROLE_ALLOCATE, CW_CUDA_ALLOCATES_ON_HOST },
	{ "?(Mem)HostAlloc", CW_GPU_ROLE_ALLOCATE, CW_CUDA_ALLOCATES_ON_HOST },
	{ "@(Malloc*Array|Malloc3D|?(Mem)HostRegister)", CW_GPU_ROLE_ALLOCATE },
	{ "@(Malloc*|MemAlloc*|MemCreate)", CW_GPU_ROLE_ALLOCATE, CW_CUDA_ALLOCATES },
	{ "@(Free*Array|?(Mem)HostUnregister)", CW_GPU_ROLE_FREE },
	{ "@(?(Mem)FreeAsync|MemRelease)", CW_GPU_ROLE_FREE, CW_CUDA_FREES },
	{ "?(Mem)Free?(Host)", CW_GPU_ROLE_FREE, CW_CUDA_FREES_AFTER_WAITING },
	{ "StreamBeginCapture*", CW_GPU_ROLE_LOAD, CW_CUDA_BEGINS_CAPTURE },
	{ "StreamEndCapture", CW_GPU_ROLE_LOAD, CW_CUDA_ENDS_CAPTURE },
	{ "@(ModuleLoad*|LibraryLoad*|GraphInstantiate*|GraphUpload)", CW_GPU_ROLE_LOAD },
	{ "@(CtxCreate|DevicePrimaryCtxRetain|DeviceReset)", CW_GPU_ROLE_LOAD },
	{ "ProfilerStart", CW_GPU_ROLE_OTHER, CW_CUDA_RESUMES },
	{ "ProfilerStop", CW_GPU_ROLE_OTHER, CW_CUDA_PAUSES },
	{ "*", CW_GPU_ROLE_OTHER },
};

static struct cw_cuda_function *functions[CUPTI_CB_DOMAIN_RUNTIME_API + 1][MAX_FUNCTIONS];

static const struct purpose *purpose_of(const char *name)
{
	const struct purpose *purpose = purposes;

	name += strncmp(name, "cuda", 4) ? strnlen(name, 2) : 4;
	while (fnmatch(purpose->pattern, name, FNM_EXTMATCH))
		purpose++;
	return purpose;
}

static const struct cw_parameter *find_parameter(const struct cw_parameter *list, const char *names)
{
	for (; list && list->name; list++)
		if (!fnmatch(names, list->name, FNM_EXTMATCH))
			return list;
	return NULL;
}

static void find_parameters(struct cw_cuda_function *function, const char *cupti_name)
{
	const struct cw_parameter *list = function->parameters = cw_cuda_signature(cupti_name);

	function->stream = find_parameter(list, "@(hStream|stream)");
	function->event = find_parameter(list, "@(hEvent|event)");
	function->pitch = find_parameter(list, "@(pPitch|pitch)");
	function->height = find_parameter(list, "[hH]eight");
	if (function->role == CW_GPU_ROLE_ALLOCATE)
		function->bytes = find_parameter(list, "@(bytesize|size)");
}

/* CUPTI's names are such as "__cudaLaunchKernel_ptsz_v13000". NULL if there is no use for it. */
static struct cw_cuda_function *describe(const char *cupti_name)
{
	const char *start = cupti_name + strspn(cupti_name, "_");
	size_t length = strcspn(start, "_");
	struct cw_cuda_function *function = calloc(1, sizeof(*function) + length + 1);

	if (!function)
		return NULL;
	function->name = memcpy(function + 1, start, length);

	const struct purpose *purpose = purpose_of(function->name);

	function->role = purpose->role;
	function->effect = purpose->effect;
	function->has_stream_for_each_thread = strstr(start, "_ptsz") || strstr(start, "_ptds");
	if (!cw_device_wants_calls(function->name, function->role) && !function->effect) {
		free(function);
		return NULL;
	}
	find_parameters(function, cupti_name);
	return function;
}

CUptiResult cw_cuda_functions_enable(CUpti_SubscriberHandle subscriber)
{
	static const CUpti_CallbackDomain domains[] = { CUPTI_CB_DOMAIN_DRIVER_API,
		                                        CUPTI_CB_DOMAIN_RUNTIME_API };
	CUptiResult result = CUPTI_SUCCESS;
	const char *name;

	/* The CUPTI that we meet may know more functions than our headers did. */
	for (size_t i = 0; i < CW_COUNT(domains); i++)
		for (CUpti_CallbackId id = 1; id < MAX_FUNCTIONS && !result; id++)
			if (!cw_cupti.cuptiGetCallbackName(domains[i], id, &name) && name &&
			    (functions[domains[i]][id] = describe(name)))
				result =
					cw_cupti.cuptiEnableCallback(1, subscriber, domains[i], id);
	return result;
}

const struct cw_cuda_function *cw_cuda_function(CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
	return id < MAX_FUNCTIONS ? functions[domain][id] : NULL;
}
