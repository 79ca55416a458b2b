/* rocprofv3's PID_results.json: an array with an item for each process. */
#include "base/spool.h"
#include "import/formats.h"
#include "import/rocm.h"

#define RECORD_BUDGET_BYTES (16u << 20)
#define AGENT_GPU 2
#define COPY_DEVICE_TO_HOST 3

enum record_type { DISPATCH, COPY, CALL, MARKER };

/* Records refer to tables that may come after them, so they are held until the item ends. */
struct record {
	enum record_type type;
	uint32_t kind, operation;
	uint64_t line;
	int64_t start_ns, end_ns, tid, correlation, stream, queue;
	int64_t agent, source_agent, kernel, bytes;
	struct cw_shape shape;
};

struct agent {
	int64_t handle, type, node, index;
	struct cw_device device;
};

struct process {
	struct cw_builder *builder;
	struct cw_scanner *scanner;
	int64_t pid;
	const char *host, *command;
	CW_VEC(struct agent) agents;
	struct cw_map kernels, operations, messages; /* texts */
	struct cw_spool records;
};

static uintptr_t read_text(struct process *process)
{
	return (uintptr_t)cw_builder_text(process->builder, cw_scan_scalar(process->scanner));
}

/* An id is an object such as {"handle": 7}, or else a plain number. */
static int64_t read_id(struct cw_scanner *scanner, const char *key)
{
	int64_t id = 0;

	if (cw_scan_peek(scanner) != '{')
		return cw_scan_integer_or(scanner, 0);
	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, key))
			id = cw_scan_integer_or(scanner, 0);
		else
			cw_scan_skip(scanner);
	}
	return id;
}

static void read_command(struct process *process)
{
	cw_buf command = { 0 };

	cw_scan_each_item(process->scanner) {
		struct cw_slice word = cw_scan_scalar(process->scanner);

		cw_buf_append(&command, " ", command.count != 0);
		cw_buf_append(&command, word.at, word.size);
	}
	process->command = cw_trace_text(process->builder->trace, cw_buf_cursor(&command));
	cw_vec_free(&command);
}

static void read_metadata(struct process *process)
{
	struct cw_scanner *scanner = process->scanner;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "pid")) {
			process->pid = cw_scan_integer_or(scanner, CW_MAIN_PID);
		} else if (cw_scan_key_is(scanner, "command")) {
			read_command(process);
		} else if (cw_scan_key_is(scanner, "node")) {
			read_metadata(process);
		} else if (cw_scan_key_is(scanner, "hostname")) {
			process->host = (const char *)read_text(process);
		} else {
			cw_scan_skip(scanner);
		}
	}
}

static void read_agent(struct process *process)
{
	struct cw_scanner *scanner = process->scanner;
	struct agent agent = { .node = (int64_t)process->agents.count, .index = -1 };

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "id"))
			agent.handle = read_id(scanner, "handle");
		else if (cw_scan_key_is(scanner, "type"))
			agent.type = cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "node_id"))
			agent.node = cw_scan_integer_or(scanner, agent.node);
		else if (cw_scan_key_is(scanner, "gpu_index"))
			agent.index = cw_scan_integer_or(scanner, -1);
		else if (cw_scan_key_is(scanner, "name"))
			agent.device.architecture = (const char *)read_text(process);
		else if (cw_scan_key_is(scanner, "product_name"))
			agent.device.name = (const char *)read_text(process);
		else if (cw_scan_key_is(scanner, "cu_count"))
			agent.device.compute_units = (uint32_t)cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "wave_front_size"))
			agent.device.wave_size = (uint32_t)cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "max_engine_clk_fcompute"))
			agent.device.clock_mhz = (uint32_t)cw_scan_integer_or(scanner, 0);
		else
			cw_scan_skip(scanner);
	}
	cw_vec_push(&process->agents, agent);
}

/* An array of objects, each with an id and a text. `spare_key` serves where the text is empty. */
static void read_texts(struct process *process, struct cw_map *texts, const char *id_key,
                       const char *text_key, const char *spare_key)
{
	struct cw_scanner *scanner = process->scanner;

	cw_scan_each_item(scanner) {
		uintptr_t text = 0, spare = 0;
		int64_t id = 0;

		cw_scan_each_member(scanner) {
			if (cw_scan_key_is(scanner, id_key))
				id = cw_scan_integer_or(scanner, 0);
			else if (cw_scan_key_is(scanner, text_key))
				text = read_text(process);
			else if (spare_key && cw_scan_key_is(scanner, spare_key))
				spare = read_text(process);
			else
				cw_scan_skip(scanner);
		}
		text = text && *(const char *)text ? text : spare;
		if (text)
			cw_map_put(texts, (uint64_t)id, text);
	}
}

static void read_operations(struct process *process, uint32_t kind)
{
	struct cw_scanner *scanner = process->scanner;
	uint32_t operation = 0;

	cw_scan_each_member(scanner) {
		if (!cw_scan_key_is(scanner, "operations")) {
			cw_scan_skip(scanner);
			continue;
		}
		cw_scan_each_item(scanner)
			cw_map_put(&process->operations, cw_map_key(kind, operation++),
			           read_text(process));
	}
}

static void read_strings(struct process *process)
{
	struct cw_scanner *scanner = process->scanner;
	uint32_t kind = 0;

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "buffer_records")) {
			cw_scan_each_item(scanner)
				read_operations(process, kind++);
		} else if (cw_scan_key_is(scanner, "marker_api")) {
			read_texts(process, &process->messages, "key", "value", NULL);
		} else {
			cw_scan_skip(scanner);
		}
	}
}

static void read_dimensions(struct cw_scanner *scanner, uint32_t dimensions[3])
{
	cw_scan_each_member(scanner) {
		unsigned axis = scanner->key.size == 1 ? (unsigned)(*scanner->key.at - 'x') : 3;
		uint32_t size = (uint32_t)cw_scan_integer_or(scanner, 0);

		if (axis < 3)
			dimensions[axis] = size;
	}
}

static void read_record(struct cw_scanner *scanner, struct record *record)
{
	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "start_timestamp"))
			record->start_ns = cw_scan_scaled(scanner, 0);
		else if (cw_scan_key_is(scanner, "end_timestamp"))
			record->end_ns = cw_scan_scaled(scanner, 0);
		else if (cw_scan_key_is(scanner, "kind"))
			record->kind = (uint32_t)cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "operation"))
			record->operation = (uint32_t)cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "thread_id"))
			record->tid = cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "correlation_id"))
			record->correlation = read_id(scanner, "internal");
		else if (cw_scan_key_is(scanner, "stream_id"))
			record->stream = read_id(scanner, "handle");
		else if (cw_scan_key_is(scanner, "queue_id"))
			record->queue = read_id(scanner, "handle");
		else if (cw_scan_key_is(scanner, "agent_id") ||
		         cw_scan_key_is(scanner, "dst_agent_id"))
			record->agent = read_id(scanner, "handle");
		else if (cw_scan_key_is(scanner, "src_agent_id"))
			record->source_agent = read_id(scanner, "handle");
		else if (cw_scan_key_is(scanner, "bytes"))
			record->bytes = cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "kernel_id"))
			record->kernel = cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "private_segment_size"))
			record->shape.scratch_bytes = (uint32_t)cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "group_segment_size"))
			record->shape.shared_bytes = (uint32_t)cw_scan_integer_or(scanner, 0);
		else if (cw_scan_key_is(scanner, "workgroup_size"))
			read_dimensions(scanner, record->shape.block);
		else if (cw_scan_key_is(scanner, "grid_size"))
			read_dimensions(scanner, record->shape.grid);
		else if (cw_scan_key_is(scanner, "dispatch_info"))
			read_record(scanner, record);
		else
			cw_scan_skip(scanner);
	}
}

static void read_records(struct process *process)
{
	struct cw_scanner *scanner = process->scanner;

	cw_scan_each_member(scanner) {
		struct cw_slice key = scanner->key;
		enum record_type type = cw_slice_is(key, "kernel_dispatch") ? DISPATCH
		                        : cw_slice_is(key, "memory_copy")   ? COPY
		                        : cw_slice_is(key, "marker_api")    ? MARKER
		                                                            : CALL;

		if (type == CALL && !cw_slice_take_suffix(&key, "_api")) {
			cw_scan_skip(scanner);
			continue;
		}
		cw_scan_each_item(scanner) {
			struct record record = { type, .line = scanner->stream->line + 1,
				                 .start_ns = -1, .end_ns = -1 };

			read_record(scanner, &record);
			if (!scanner->has_stopped)
				cw_spool_append(&process->records, &record, sizeof(record));
		}
	}
}

static void describe_agents(struct process *process)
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

static const struct agent *find_agent(const struct process *process, int64_t handle)
{
	cw_vec_each(agent, &process->agents)
		if (agent->handle == handle)
			return agent;
	return NULL;
}

/* Handles differ between processes, and nodes do not. A copy counts on its GPU end. */
static uint32_t device_of(const struct process *process, const struct record *record)
{
	const struct agent *agent = find_agent(process, record->agent);
	bool is_to_host =
		agent ? agent->type != AGENT_GPU : record->operation == COPY_DEVICE_TO_HOST;
	int64_t handle = record->type == COPY && is_to_host ? record->source_agent : record->agent;

	agent = find_agent(process, handle);

	uint32_t key = (uint32_t)(agent ? agent->node : handle);

	return cw_builder_device(process->builder, key, key, CW_GPU_ROCM);
}

static uint32_t name_of(const struct process *process, const struct record *record)
{
	static const enum cw_category categories[] = { CW_CATEGORY_KERNEL, CW_CATEGORY_COPY,
		                                       CW_CATEGORY_GPU_API, CW_CATEGORY_REGION };
	const char *text = NULL;

	if (record->type == DISPATCH)
		text = cw_map_get_pointer(&process->kernels, (uint64_t)record->kernel);
	else if (record->type == MARKER)
		text = cw_map_get_pointer(&process->messages, (uint64_t)record->correlation);
	if (!text && record->type != DISPATCH)
		text = cw_map_get_pointer(&process->operations,
		                          cw_map_key(record->kind, record->operation));
	return cw_builder_name(process->builder, categories[record->type],
	                       cw_slice_of(text ? text : ""));
}

static void add_record(const struct process *process, uint32_t id, const struct record *record)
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

	if (record->type == MARKER) {
		cw_rocm_add_marker(builder, id, record->tid, span);
		return;
	}
	span.track = record->type == CALL
	                     ? cw_builder_thread(builder, id, record->tid)
	                     : cw_builder_queue(builder, id, device_of(process, record),
	                                        cw_rocm_queue(record->stream, record->queue));
	cw_builder_span(builder, &span, NULL);
}

static int add_records(struct process *process, struct cw_error *error)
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
	for (uint64_t at = 0; !result && at < process->records.size; at += sizeof(struct record))
		add_record(process, id, (const struct record *)(bytes + at));
	return result;
}

static void read_process(struct cw_builder *builder, struct cw_scanner *scanner)
{
	struct process process = { builder, scanner, CW_MAIN_PID,
		                   .records = { RECORD_BUDGET_BYTES } };

	cw_scan_each_member(scanner) {
		if (cw_scan_key_is(scanner, "metadata")) {
			read_metadata(&process);
		} else if (cw_scan_key_is(scanner, "agents")) {
			cw_scan_each_item(scanner)
				read_agent(&process);
		} else if (cw_scan_key_is(scanner, "strings")) {
			read_strings(&process);
		} else if (cw_scan_key_is(scanner, "kernel_symbols")) {
			read_texts(&process, &process.kernels, "kernel_id", "formatted_kernel_name",
			           "kernel_name");
		} else if (cw_scan_key_is(scanner, "buffer_records")) {
			read_records(&process);
		} else {
			cw_scan_skip(scanner);
		}
	}
	if (!scanner->stream->failure)
		scanner->stream->failure = add_records(&process, scanner->stream->error);
	scanner->has_stopped |= scanner->stream->failure != 0;
	cw_vec_free(&process.agents);
	cw_map_free(&process.kernels);
	cw_map_free(&process.operations);
	cw_map_free(&process.messages);
	cw_spool_free(&process.records);
}

void cw_read_rocprofv3_json(struct cw_builder *builder, struct cw_scanner *scanner)
{
	if (cw_scan_peek(scanner) != '[')
		cw_scan_fail(scanner, "rocprofiler-sdk-tool must be an array");
	cw_scan_each_item(scanner)
		read_process(builder, scanner);
}
