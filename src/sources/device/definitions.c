/* Agents, code objects and kernel symbols. */
#include <stdio.h>
#include <stdlib.h>

#include "runtime/plugin.h"
#include "sources/device/observer.h"

static const char *keep_text(const char *text)
{
	const char *copy = text ? strdup(text) : NULL;

	return copy ? copy : "";
}

#define COPY_TEXT(field, text) snprintf(field, sizeof(field), "%s", text)

const struct cw_gpu_agent *cw_device_add_agent(const struct cw_gpu_agent *from)
{
	static _Atomic uint32_t nr_agents;
	struct cw_gpu_agent *agent = malloc(sizeof(*agent));

	if (!agent)
		return NULL;
	*agent = *from;
	agent->size = sizeof(*agent);
	agent->id = ++nr_agents;
	agent->name = keep_text(from->name);
	agent->vendor = keep_text(from->vendor);
	agent->architecture = keep_text(from->architecture);
	agent->pci_address = keep_text(from->pci_address);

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
