#include "sources/rocm/agents.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/device/device.h"

enum { HIDDEN = -1, UNKNOWN = -2 };

struct entry {
	uint64_t sdk_id;
	int hip_device;
	const struct cw_gpu_agent *agent;
};

static struct entry *entries;
static size_t nr_entries;

/* A GPU's number after a list such as "2,0" has picked and ordered them. */
static int number_after(const char *list, int number)
{
	if (!list || number < 0)
		return number;
	for (int place = 0; *list; place++) {
		char *end;
		long item = strtol(list, &end, 10);

		/* The SDK does not say which GPU a UUID stands for. */
		if (end == list)
			return UNKNOWN;
		if (item == number)
			return place;
		list = end + strspn(end, ", ");
	}
	return HIDDEN;
}

static int hip_device_of(const struct rp_agent *agent)
{
	static const char *const variables[] = { "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
		                                 "GPU_DEVICE_ORDINAL" };
	int number = number_after(getenv("ROCR_VISIBLE_DEVICES"), agent->logical_node_type_id);

	for (size_t i = 0; i < CW_COUNT(variables); i++) {
		const char *list = getenv(variables[i]);

		if (list && *list)
			return number_after(list, number);
	}
	return number;
}

static uint64_t own_memory_bytes(const struct rp_agent *agent)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; agent->mem_banks && i < agent->mem_banks_count; i++)
		if (agent->mem_banks[i].heap_type <= RP_HEAPTYPE_FRAME_BUFFER_PRIVATE)
			bytes += agent->mem_banks[i].size_in_bytes;
	return bytes;
}

static void define(const struct rp_agent *from)
{
	bool is_gpu = from->type == RP_AGENT_TYPE_GPU;
	int device = is_gpu ? hip_device_of(from) : HIDDEN;
	char address[32];
	struct cw_gpu_agent agent = {
		.backend = CW_GPU_ROCM,
		.type = from->type == RP_AGENT_TYPE_CPU ? CW_GPU_AGENT_CPU : CW_GPU_AGENT_OTHER,
		.index = (uint32_t)(device >= 0 ? device : from->logical_node_type_id),
		.name = from->product_name && *from->product_name ? from->product_name : from->name,
		.vendor = from->vendor_name,
		.compute_units = from->cu_count,
		.wave_size = from->wave_front_size,
		.clock_mhz = from->max_engine_clk_ccompute,
		.shared_bytes = from->lds_size_in_kb << 10,
		.memory_bytes = own_memory_bytes(from),
	};

	if (is_gpu) {
		snprintf(address, sizeof(address), "%04x:%02x:%02x.%x", from->domain,
		         from->location_id >> 8 & 0xff, from->location_id >> 3 & 0x1f,
		         from->location_id & 7);
		agent.type = CW_GPU_AGENT_GPU;
		agent.pci_address = address;
		agent.architecture = from->name;
		agent.clock_mhz = from->max_engine_clk_fcompute;
	}
	entries[nr_entries] = (struct entry){ from->id, device, cw_device_add_agent(&agent) };
	nr_entries++;
}

static rp_status_t define_all(rp_agent_version_t version, const void **agents, size_t count,
                              void *unused)
{
	entries = calloc(count, sizeof(*entries));
	for (size_t i = 0; entries && i < count; i++)
		define(agents[i]);
	return 0;
}

void cw_rocm_agents_define(void)
{
	rp_status_t status = cw_sdk.query_available_agents(RP_AGENT_INFO_VERSION_0, define_all,
	                                                   sizeof(struct rp_agent), NULL);

	if (status)
		cw_device_problem(true, "rocprofiler-sdk would not list its devices (status %u)",
		                  status);
}

const struct cw_gpu_agent *cw_rocm_agent(uint64_t sdk_id)
{
	for (size_t i = 0; i < nr_entries; i++)
		if (entries[i].sdk_id == sdk_id)
			return entries[i].agent;
	return NULL;
}

const struct cw_gpu_agent *cw_rocm_agent_of_device(int hip_device)
{
	for (size_t i = 0; hip_device >= 0 && i < nr_entries; i++)
		if (entries[i].hip_device == hip_device)
			return entries[i].agent;
	return NULL;
}
