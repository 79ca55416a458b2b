/* rocprofv3's PID_results.json: an array with an item for each process. */
#include "import/formats.h"
#include "import/rocprofv3.h"

#define RECORD_BUDGET_BYTES (16u << 20)

static uintptr_t read_text(struct cw_v3_process *process)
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

static void read_command(struct cw_v3_process *process)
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

static void read_metadata(struct cw_v3_process *process)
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

static void read_agent(struct cw_v3_process *process)
{
	struct cw_scanner *scanner = process->scanner;
	struct cw_v3_agent agent = { .node = (int64_t)process->agents.count, .index = -1 };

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
static void read_texts(struct cw_v3_process *process, struct cw_map *texts, const char *id_key,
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

static void read_operations(struct cw_v3_process *process, uint32_t kind)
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

static void read_strings(struct cw_v3_process *process)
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

static void read_record(struct cw_scanner *scanner, struct cw_v3_record *record)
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

static void read_records(struct cw_v3_process *process)
{
	struct cw_scanner *scanner = process->scanner;

	cw_scan_each_member(scanner) {
		struct cw_slice key = scanner->key;
		enum cw_v3_record_type type = cw_slice_is(key, "kernel_dispatch") ? CW_V3_DISPATCH
		                              : cw_slice_is(key, "memory_copy")   ? CW_V3_COPY
		                              : cw_slice_is(key, "marker_api")    ? CW_V3_MARKER
		                                                                  : CW_V3_CALL;

		if (type == CW_V3_CALL && !cw_slice_take_suffix(&key, "_api")) {
			cw_scan_skip(scanner);
			continue;
		}
		cw_scan_each_item(scanner) {
			struct cw_v3_record record = { type, .line = scanner->stream->line + 1,
				                       .start_ns = -1, .end_ns = -1 };

			read_record(scanner, &record);
			if (!scanner->has_stopped)
				cw_spool_append(&process->records, &record, sizeof(record));
		}
	}
}

static void read_process(struct cw_builder *builder, struct cw_scanner *scanner)
{
	struct cw_v3_process process = { builder, scanner, CW_MAIN_PID,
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
		scanner->stream->failure = cw_v3_add_events(&process, scanner->stream->error);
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
