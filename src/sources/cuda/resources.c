#include "sources/cuda/resources.h"

#include <stdio.h>
#include <stdlib.h>

#include "sources/device/device.h"
#include "sources/device/table.h"

#define MAX_DEVICES 256u

struct context {
	CUcontext handle;
	struct context *next;
};

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct context *contexts;
static struct cw_table stream_contexts = CW_TABLE_OF(CUcontext);
static const struct cw_gpu_agent *_Atomic agents[MAX_DEVICES];

static uint32_t attribute(CUdevice device, CUdevice_attribute which)
{
	int value = 0;

	cw_driver.cuDeviceGetAttribute(&value, which, device);
	return (uint32_t)value;
}

static const struct cw_gpu_agent *add_agent(CUdevice device)
{
	char name[96] = "", architecture[32], address[32];
	size_t memory_bytes = 0;

	cw_driver.cuDeviceGetName(name, sizeof(name), device);
	cw_driver.cuDeviceTotalMem(&memory_bytes, device);
	snprintf(architecture, sizeof(architecture), "sm_%u%u",
	         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
	         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
	snprintf(address, sizeof(address), "%04x:%02x:%02x.0",
	         attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
	         attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
	         attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
	return cw_device_add_agent(&(struct cw_gpu_agent){
		.backend = CW_GPU_CUDA,
		.type = CW_GPU_AGENT_GPU,
		.index = (uint32_t)device,
		.name = name,
		.vendor = "NVIDIA",
		.architecture = architecture,
		.pci_address = address,
		.compute_units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
		.wave_size = attribute(device, CU_DEVICE_ATTRIBUTE_WARP_SIZE),
		.clock_mhz = attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
		.shared_bytes =
			attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
		.memory_bytes = memory_bytes });
}

/* The driver answers only once it has started, which it has by its first context. */
static void add_agents(void)
{
	int count = 0;

	cw_driver.cuDeviceGetCount(&count);
	for (CUdevice device = 0; device < CW_MIN(count, (int)MAX_DEVICES); device++)
		agents[device] = add_agent(device);
}

const struct cw_gpu_agent *cw_cuda_agent(uint32_t device)
{
	return device < MAX_DEVICES ? agents[device] : NULL;
}

const struct cw_gpu_agent *cw_cuda_context_agent(CUcontext context)
{
	uint32_t device;

	return context && !cw_cupti.cuptiGetDeviceId(context, &device) ? cw_cuda_agent(device)
	                                                               : NULL;
}

const struct cw_gpu_agent *cw_cuda_stream_agent(CUcontext context, CUstream stream,
                                                bool has_stream_for_each_thread, uint32_t *queue)
{
	/* The default streams are the caller's context's. Another may be of any device. */
	cw_table_get(&stream_contexts, (uintptr_t)stream, &context);
	if (!context ||
	    cw_cupti.cuptiGetStreamIdEx(context, stream, has_stream_for_each_thread, queue))
		return NULL;
	return cw_cuda_context_agent(context);
}

static void track_context(CUcontext handle, bool is_new)
{
	struct context **link = &contexts, *context;

	pthread_mutex_lock(&contexts_lock);
	while (*link && (*link)->handle != handle)
		link = &(*link)->next;
	if (is_new) {
		if (!*link && (*link = calloc(1, sizeof(**link))))
			(*link)->handle = handle;
	} else if ((context = *link)) {
		*link = context->next;
		free(context);
	}
	pthread_mutex_unlock(&contexts_lock);
}

CUcontext cw_cuda_context(size_t index)
{
	pthread_mutex_lock(&contexts_lock);

	const struct context *context = contexts;

	for (; context && index; index--)
		context = context->next;

	CUcontext handle = context ? context->handle : NULL;

	pthread_mutex_unlock(&contexts_lock);
	return handle;
}

static void report_module(const CUpti_ResourceData *resource, bool is_loaded)
{
	const CUpti_ModuleResourceData *module = resource->resourceDescriptor;

	if (module)
		cw_device_code_object(&(struct cw_gpu_code_object){
			.id = module->moduleId,
			.agent = cw_cuda_context_agent(resource->context),
			.bytes = module->cubinSize,
			.is_loaded = is_loaded });
}

void cw_cuda_resource_changed(CUpti_CallbackId id, const CUpti_ResourceData *resource)
{
	static pthread_once_t has_agents = PTHREAD_ONCE_INIT;

	if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
		pthread_once(&has_agents, add_agents);
		track_context(resource->context, true);
	} else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
		track_context(resource->context, false);
	} else if (id == CUPTI_CBID_RESOURCE_STREAM_CREATED) {
		if (resource->resourceHandle.stream)
			cw_table_put(&stream_contexts, (uintptr_t)resource->resourceHandle.stream,
			             &resource->context);
	} else if (id == CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING) {
		cw_table_take(&stream_contexts, (uintptr_t)resource->resourceHandle.stream, NULL);
	} else {
		report_module(resource, id == CUPTI_CBID_RESOURCE_MODULE_LOADED);
	}
}

CUptiResult cw_cuda_resources_enable(CUpti_SubscriberHandle subscriber)
{
	static const CUpti_CallbackId ids[] = {
		CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
		CUPTI_CBID_RESOURCE_STREAM_CREATED,  CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
		CUPTI_CBID_RESOURCE_MODULE_LOADED,   CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
	};
	CUptiResult result = CUPTI_SUCCESS;

	for (size_t i = 0; !result && i < CW_COUNT(ids); i++)
		result = cw_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
		                                      ids[i]);
	return result;
}
