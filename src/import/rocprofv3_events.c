/* Looks up the names and agents of rocprofv3's records. */
#include "import/rocm.h"
#include "import/rocprofv3.h"

#define AGENT_GPU 2
#define COPY_DEVICE_TO_HOST 3

static void describe_agents(struct cw_v3_process *process)
{
	cw_vec_each(agent, &process->agents) {
		agent->device.number = (uint32_t)CW_MAX(agent->index, 0);
		/* Before version 1.0 there was no index. */
		cw_vec_each(other, &process->agents)
			agent->device.number += agent->index < 0 && other->type == AGENT_GPU &&
			                        other->node < agent->node;
		if (agent->type == AGENT_GPU)
			cw_builder_describe(process->builder, (uint32_t)agent->node,
			                    &agent->device);
	}
}

static const struct cw_v3_agent *find_agent(const struct cw_v3_process *process, int64_t handle)
{
	cw_vec_each(agent, &process->agents)
		if (agent->handle == handle)
			return agent;
	return NULL;
}

/* Handles differ between processes, and nodes do not. A copy counts on its GPU end. */
static uint32_t device_of(const struct cw_v3_process *process, const struct cw_v3_record *record)
{
	const struct cw_v3_agent *agent = find_agent(process, record->agent);
	bool is_to_host =
		agent ? agent->type != AGENT_GPU : record->operation == COPY_DEVICE_TO_HOST;
	int64_t handle =
		record->type == CW_V3_COPY && is_to_host ? record->source_agent : record->agent;

	agent = find_agent(process, handle);

	uint32_t key = (uint32_t)(agent ? agent->node : handle);

	return cw_builder_device(process->builder, key, key, CW_GPU_ROCM);
}

static uint32_t name_of(const struct cw_v3_process *process, const struct cw_v3_record *record)
{
	static const enum cw_category categories[] = { CW_CATEGORY_KERNEL, CW_CATEGORY_COPY,
		                                       CW_CATEGORY_GPU_API, CW_CATEGORY_REGION };
	const char *text = NULL;

	if (record->type == CW_V3_DISPATCH)
		text = cw_map_get_pointer(&process->kernels, (uint64_t)record->kernel);
	else if (record->type == CW_V3_MARKER)
		text = cw_map_get_pointer(&process->messages, (uint64_t)record->correlation);
	if (!text && record->type != CW_V3_DISPATCH)
		text = cw_map_get_pointer(&process->operations,
		                          cw_map_key(record->kind, record->operation));
	return cw_builder_name(process->builder, categories[record->type],
	                       cw_slice_of(text ? text : ""));
}

static void add_record(const struct cw_v3_process *process, uint32_t id,
                       const struct cw_v3_record *record)
{
	struct cw_builder *builder = process->builder;

	if (record->start_ns < 0 || record->end_ns < record->start_ns) {
		cw_builder_skip(builder, record->line,
		                "a timestamp is missing, or the end is before the start");
		return;
	}

	struct cw_span span = {
		(uint64_t)record->start_ns,       (uint64_t)record->end_ns,
		.name = name_of(process, record), .correlation = (uint64_t)record->correlation,
		.bytes = (uint64_t)record->bytes, .shape = cw_rocm_shape(builder, record->shape)
	};

	if (record->type == CW_V3_MARKER) {
		cw_rocm_add_marker(builder, id, record->tid, span);
		return;
	}
	span.track = record->type == CW_V3_CALL
	                     ? cw_builder_thread(builder, id, record->tid)
	                     : cw_builder_queue(builder, id, device_of(process, record),
	                                        cw_rocm_queue(record->stream, record->queue));
	cw_builder_span(builder, &span, NULL);
}

int cw_v3_add_events(struct cw_v3_process *process, struct cw_error *error)
{
	struct cw_builder *builder = process->builder;
	const uint8_t *bytes;
	int result = cw_spool_map(&process->records, &bytes, error);

	if (process->host) {
		builder->host = cw_builder_scope(builder, 0, cw_slice_of(process->host));
		builder->trace->host = process->host;
	}

	uint32_t id = cw_builder_process(builder, process->pid);

	cw_builder_name_process(builder, id, process->command);
	describe_agents(process);
	for (uint64_t at = 0; !result && at < process->records.size;
	     at += sizeof(struct cw_v3_record))
		add_record(process, id, (const struct cw_v3_record *)(bytes + at));
	return result;
}
