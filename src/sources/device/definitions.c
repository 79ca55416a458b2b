/* Agents, code objects and kernel symbols. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/plugin.h"
#include "sources/device/observer.h"

struct known_agent {
	struct cw_gpu_agent agent;
	struct known_agent *older;
};

static struct known_agent *_Atomic newest_agent;

static const char *keep_text(const char *text)
{
	const char *copy = text ? strdup(text) : NULL;

	return copy ? copy : "";
}

#define COPY_TEXT(field, text) snprintf(field, sizeof(field), "%s", text)

static void define_agent(const struct cw_gpu_agent *agent)
{
	struct cw_record_agent record = { .id = agent->id,
		                          .backend = agent->backend,
		                          .type = agent->type,
		                          .index = agent->index,
		                          .compute_units = agent->compute_units,
		                          .wave_size = agent->wave_size,
		                          .clock_mhz = agent->clock_mhz,
		                          .shared_bytes = agent->shared_bytes,
		                          .memory_bytes = agent->memory_bytes };

	COPY_TEXT(record.name, agent->name);
	COPY_TEXT(record.architecture, agent->architecture);
	COPY_TEXT(record.pci_address, agent->pci_address);
	cw_plugin_api.define(CW_DRAFT(CW_RECORD_AGENT, record));
}

const struct cw_gpu_agent *cw_device_agent(uint32_t id)
{
	const struct known_agent *known = newest_agent;

	while (known && known->agent.id != id)
		known = known->older;
	return known ? &known->agent : NULL;
}

void cw_device_restate_agents(void)
{
	for (const struct known_agent *known = newest_agent; known; known = known->older)
		define_agent(&known->agent);
}

const struct cw_gpu_agent *cw_device_add_agent(const struct cw_gpu_agent *from)
{
	struct known_agent *known = malloc(sizeof(*known));

	if (!known)
		return NULL;

	struct cw_gpu_agent *agent = &known->agent;

	*agent = *from;
	agent->size = sizeof(*agent);
	agent->name = keep_text(from->name);
	agent->vendor = keep_text(from->vendor);
	agent->architecture = keep_text(from->architecture);
	agent->pci_address = keep_text(from->pci_address);
	known->older = newest_agent;
	do
		agent->id = known->older ? known->older->agent.id + 1 : 1;
	while (!atomic_compare_exchange_weak(&newest_agent, &known->older, known));
	define_agent(agent);
	cw_device_tell(agent, agent);
	return agent;
}

const struct cw_gpu_kernel *cw_device_add_kernel(const struct cw_gpu_kernel *from)
{
	static _Atomic uint64_t nr_kernels;
	struct cw_gpu_kernel *kernel = malloc(sizeof(*kernel));

	if (!kernel)
		return NULL;
	*kernel = *from;
	kernel->size = sizeof(*kernel);
	kernel->id = ++nr_kernels;
	kernel->name = keep_text(from->name);
	cw_device_tell(kernel, kernel);
	return kernel;
}

void cw_device_code_object(struct cw_gpu_code_object *object)
{
	struct cw_record_code_object record = { .bytes = object->bytes,
		                                .agent = object->agent ? object->agent->id : 0 };

	object->size = sizeof(*object);
	if (!object->uri)
		object->uri = "";
	if (object->is_loaded)
		cw_plugin_api.define(CW_DRAFT_WITH(CW_RECORD_CODE_OBJECT, record, object->uri,
		                                   strnlen(object->uri, CW_MAX_NAME_BYTES)));
	cw_device_tell(code_object, object);
}
