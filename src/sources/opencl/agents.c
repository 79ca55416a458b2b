#include "sources/opencl/agents.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/device/table.h"

/* cl_khr_pci_bus_info, which older headers lack. */
#define PCI_BUS_INFO 0x410f
/* cl_nv_device_attribute_query and cl_amd_device_attribute_query */
#define WARP_SIZE_NV 0x4003
#define WAVEFRONT_WIDTH_AMD 0x4043

static struct cw_table devices = CW_TABLE_OF(struct cw_cl_device *);

/* 0 if the device does not say. The processor is little-endian, so narrower numbers fit too. */
static uint64_t number_of(cl_device_id id, cl_device_info property)
{
	uint64_t number = 0;

	return CW_CL_GET(clGetDeviceInfo, number, id, property) ? number : 0;
}

static bool has_extension(cl_device_id id, const char *name)
{
	char list[16384];

	return CW_CL_GET(clGetDeviceInfo, list, id, CL_DEVICE_EXTENSIONS) && strstr(list, name);
}

static const struct cw_gpu_agent *add_agent(cl_device_id id)
{
	static uint32_t nr_agents;
	const cl_device_type type = number_of(id, CL_DEVICE_TYPE);
	char name[256], vendor[256], version[256], pci_address[40];
	cl_uint pci[4];
	struct cw_gpu_agent agent = {
		.backend = CW_GPU_OPENCL,
		.type = type & CL_DEVICE_TYPE_GPU   ? CW_GPU_AGENT_GPU
		        : type & CL_DEVICE_TYPE_CPU ? CW_GPU_AGENT_CPU
		                                    : CW_GPU_AGENT_OTHER,
		.index = nr_agents++,
		.name = CW_CL_GET(clGetDeviceInfo, name, id, CL_DEVICE_NAME) ? name : NULL,
		.vendor = CW_CL_GET(clGetDeviceInfo, vendor, id, CL_DEVICE_VENDOR) ? vendor : NULL,
		.compute_units = (uint32_t)number_of(id, CL_DEVICE_MAX_COMPUTE_UNITS),
		.clock_mhz = (uint32_t)number_of(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
		.shared_bytes = (uint32_t)number_of(id, CL_DEVICE_LOCAL_MEM_SIZE),
		.memory_bytes = number_of(id, CL_DEVICE_GLOBAL_MEM_SIZE),
	};

	/* "OpenCL 3.0", and then the vendor's own words. */
	if (CW_CL_GET(clGetDeviceInfo, version, id, CL_DEVICE_VERSION)) {
		version[sizeof("OpenCL 3.0") - 1] = 0;
		agent.architecture = version;
	}
	if (has_extension(id, "cl_nv_device_attribute_query"))
		agent.wave_size = (uint32_t)number_of(id, WARP_SIZE_NV);
	else if (has_extension(id, "cl_amd_device_attribute_query"))
		agent.wave_size = (uint32_t)number_of(id, WAVEFRONT_WIDTH_AMD);
	if (has_extension(id, "cl_khr_pci_bus_info") &&
	    CW_CL_GET(clGetDeviceInfo, pci, id, PCI_BUS_INFO)) {
		snprintf(pci_address, sizeof(pci_address), "%04x:%02x:%02x.%x", pci[0], pci[1],
		         pci[2], pci[3]);
		agent.pci_address = pci_address;
	}
	return cw_device_add_agent(&agent);
}

static bool make_device(void *value, void *id)
{
	struct cw_cl_device *device = calloc(1, sizeof(*device));

	if (!device || !(device->agent = add_agent(id))) {
		free(device);
		return false;
	}
	device->id = id;
	*(struct cw_cl_device **)value = device;
	return true;
}

struct cw_cl_device *cw_cl_device(cl_device_id id)
{
	struct cw_cl_device *device;
	cl_device_id parent;

	if (cw_table_get(&devices, (uintptr_t)id, &device))
		return device;
	while (CW_CL_GET(clGetDeviceInfo, parent, id, CL_DEVICE_PARENT_DEVICE) && parent)
		id = parent;
	return cw_table_get_or_make(&devices, (uintptr_t)id, &device, make_device, id) ? device
	                                                                               : NULL;
}

const struct cw_cl_device *cw_cl_first_device(cl_context context)
{
	size_t bytes = 0;

	cw_cl_next.clGetContextInfo(context, CL_CONTEXT_DEVICES, 0, NULL, &bytes);

	cl_device_id *ids = bytes ? malloc(bytes) : NULL;
	const struct cw_cl_device *first = NULL;

	if (ids && !cw_cl_next.clGetContextInfo(context, CL_CONTEXT_DEVICES, bytes, ids, NULL))
		first = cw_cl_device(ids[0]);
	free(ids);
	return first;
}

static void list_devices(struct cw_cl_call *call)
{
	struct clGetDeviceIDs_arguments *query = &call->arguments.clGetDeviceIDs;
	cl_uint count = 0;

	if (query->devices && !query->num_devices)
		query->num_devices = &count;
	if (cw_cl_forward(call) && query->devices)
		for (cl_uint i = 0; i < CW_MIN(query->num_entries, *query->num_devices); i++)
			cw_cl_device(query->devices[i]);
}

static void create_context(struct cw_cl_call *call)
{
	if (cw_cl_forward(call))
		cw_cl_first_device((cl_context)call->returned);
}

const struct cw_cl_hook cw_cl_agent_hooks[] = {
	{ CW_clGetDeviceIDs, CW_GPU_ROLE_OTHER, list_devices },
	{ CW_clCreateContext, CW_GPU_ROLE_LOAD, create_context },
	{ CW_clCreateContextFromType, CW_GPU_ROLE_LOAD, create_context },
	{ 0 },
};
