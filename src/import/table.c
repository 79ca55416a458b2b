/* From a table's rows to events. */
#include "import/table.h"

#include "import/cell.h"
#include "import/rocm.h"

/* rocprofv3 numbers agents in one of three ways, which these keep apart in a device's key. */
#define KEY_LOGICAL (1u << 30) /* "Agent 4" */
#define KEY_GPU (2u << 30)     /* "GPU 0" */
#define KEY_CPU (3u << 30)
/* A spreadsheet keeps 15 digits. Timestamps that lost more than this many are of no use. */
#define MAX_LOST_DIGITS 3u
#define MAX_GPUS 4096u

struct row {
	struct cw_table *table;
	const struct cw_slice *cells;
	uint64_t line;
	int64_t numbers[CW_NR_COLUMNS]; /* -1 where missing */
	uint32_t agent_keys[2];
};

static struct cw_slice text_of(const struct row *row, enum cw_column column)
{
	uint32_t place = row->table->places[column];

	return place ? row->cells[place - 1] : cw_slice_of("");
}

static uint32_t small_number(const struct row *row, enum cw_column column)
{
	return (uint32_t)CW_MAX(row->numbers[column], 0);
}

static uint32_t take_agent_prefix(struct cw_slice *cell)
{
	uint32_t key = cw_slice_take_prefix(cell, "Agent") ? KEY_LOGICAL
	               : cw_slice_take_prefix(cell, "GPU") ? KEY_GPU
	               : cw_slice_take_prefix(cell, "CPU") ? KEY_CPU
	                                                   : 0;

	*cell = cw_slice_trim(*cell);
	return key;
}

static int read_number(struct row *row, enum cw_column column, struct cw_error *cause)
{
	struct cw_slice cell = text_of(row, column), digits = cell;
	const char *title = row->table->titles[column];
	unsigned lost_digits;

	if (column <= CW_COLUMN_SOURCE_AGENT)
		row->agent_keys[column - CW_COLUMN_AGENT] = take_agent_prefix(&digits);
	if (!cw_cell_integer(digits, &row->numbers[column], &lost_digits))
		return cw_fail(cause, "%s is \"%.*s\", which is no whole number, or is too large",
		               title, CW_SLICE_EXCERPT(cell));
	if (!lost_digits || (column != CW_COLUMN_START && column != CW_COLUMN_END))
		return 0;
	if (lost_digits > MAX_LOST_DIGITS)
		return cw_fail(cause,
		               "%s is \"%.*s\": a spreadsheet has rounded it. Use the original "
		               "file, or format that column as text before saving",
		               title, CW_SLICE_EXCERPT(cell));
	cw_builder_doubt(row->table->builder, row->line,
	                 "a spreadsheet may have rounded the timestamps, by less than 1 us");
	return 0;
}

static uint32_t device_of(const struct row *row)
{
	struct cw_slice direction = text_of(row, CW_COLUMN_DIRECTION);
	/* A copy counts on its GPU end. */
	bool is_source =
		row->numbers[CW_COLUMN_SOURCE_AGENT] >= 0 &&
		(cw_slice_take_suffix(&direction, "TO_HOST") || row->numbers[CW_COLUMN_AGENT] < 0);
	uint32_t number = small_number(row, CW_COLUMN_AGENT + is_source);
	size_t nr_devices = row->table->builder->trace->devices.count;

	/* rocprof --hsa-trace names no GPU for a copy. */
	if (row->numbers[CW_COLUMN_AGENT + is_source] < 0 && nr_devices > 1)
		return (uint32_t)nr_devices - 1;
	return cw_builder_device(row->table->builder, row->agent_keys[is_source] | number, number,
	                         CW_GPU_ROCM);
}

static uint32_t shape_of(const struct row *row)
{
	struct cw_shape shape = { .registers = small_number(row, CW_COLUMN_REGISTERS),
		                  .shared_bytes = small_number(row, CW_COLUMN_SHARED_BYTES),
		                  .scratch_bytes = small_number(row, CW_COLUMN_SCRATCH_BYTES) };

	for (unsigned axis = 0; axis < CW_COUNT(shape.grid); axis++) {
		shape.grid[axis] = small_number(row, CW_COLUMN_GRID + axis);
		shape.block[axis] = small_number(row, CW_COLUMN_BLOCK + axis);
	}
	return cw_rocm_shape(row->table->builder, shape);
}

static void add_operation(const struct row *row, uint32_t process, struct cw_span span)
{
	struct cw_builder *builder = row->table->builder;
	bool is_copy = row->table->kind == CW_TABLE_COPIES;
	struct cw_slice type = text_of(row, CW_COLUMN_OPERATION_TYPE);
	struct cw_slice name = text_of(row, is_copy ? CW_COLUMN_DIRECTION : CW_COLUMN_KERNEL);

	span.name = cw_builder_name(
		builder, cw_rocm_category(type, is_copy ? CW_CATEGORY_COPY : CW_CATEGORY_KERNEL),
		name.size ? name : type);
	span.bytes = row->numbers[CW_COLUMN_BYTES] >= 0
	                     ? (uint64_t)row->numbers[CW_COLUMN_BYTES]
	                     : cw_rocm_size_argument(text_of(row, CW_COLUMN_ARGUMENTS));
	span.shape = shape_of(row);
	span.track = cw_builder_queue(
		builder, process, device_of(row),
		cw_rocm_queue(row->numbers[CW_COLUMN_STREAM], row->numbers[CW_COLUMN_QUEUE]));
	cw_builder_span(builder, &span, NULL);
}

static void add_call(const struct row *row, uint32_t process, struct cw_span span)
{
	struct cw_builder *builder = row->table->builder;
	bool is_marker = cw_slice_starts_with(text_of(row, CW_COLUMN_DOMAIN), "MARKER");
	int64_t tid = CW_MAX(row->numbers[CW_COLUMN_TID], 0);

	span.name = cw_builder_name(builder, is_marker ? CW_CATEGORY_REGION : CW_CATEGORY_GPU_API,
	                            text_of(row, CW_COLUMN_FUNCTION));
	if (is_marker) {
		cw_rocm_add_marker(builder, process, tid, span);
		return;
	}
	span.track = cw_builder_thread(builder, process, tid);
	cw_builder_span(builder, &span, NULL);
}

static uint32_t process_of(const struct row *row)
{
	struct cw_builder *builder = row->table->builder;
	struct cw_slice guid = text_of(row, CW_COLUMN_GUID);

	/* Each process of a merged database has its own. */
	builder->run =
		guid.size ? cw_builder_scope(builder, row->table->run, guid) : row->table->run;
	return cw_builder_process(builder, row->numbers[CW_COLUMN_PID]);
}

static bool is_sum(const struct row *row)
{
	return !text_of(row, CW_COLUMN_KERNEL).size && !text_of(row, CW_COLUMN_DIRECTION).size &&
	       !text_of(row, CW_COLUMN_FUNCTION).size && row->numbers[CW_COLUMN_AGENT] < 0 &&
	       row->numbers[CW_COLUMN_CORRELATION] < 0;
}

static void add_event(const struct row *row)
{
	int64_t start_ns = row->numbers[CW_COLUMN_START], end_ns = row->numbers[CW_COLUMN_END];
	struct cw_span span = { (uint64_t)start_ns, (uint64_t)end_ns,
		                .correlation =
		                        (uint64_t)CW_MAX(row->numbers[CW_COLUMN_CORRELATION], 0) };

	if (is_sum(row))
		cw_builder_skip(row->table->builder, row->line,
		                "it has no name and no ids, as in a row of totals");
	else if (start_ns < 0 || end_ns <= 0)
		cw_builder_skip(row->table->builder, row->line, "a timestamp is missing");
	else if (end_ns < start_ns)
		cw_builder_skip(row->table->builder, row->line, "it ends before it starts");
	else
		(row->table->kind == CW_TABLE_CALLS ? add_call
		                                    : add_operation)(row, process_of(row), span);
}

static void add_agent(const struct row *row)
{
	struct cw_builder *builder = row->table->builder;
	struct cw_table_agent agent = {
		row->numbers[CW_COLUMN_NODE],
		row->numbers[CW_COLUMN_LOGICAL_NODE],
		row->numbers[CW_COLUMN_GPU_INDEX],
		{ .name = cw_builder_text(builder, text_of(row, CW_COLUMN_PRODUCT)),
		  .architecture = cw_builder_text(builder, text_of(row, CW_COLUMN_NAME)),
		  .compute_units = small_number(row, CW_COLUMN_COMPUTE_UNITS),
		  .wave_size = small_number(row, CW_COLUMN_WAVE_SIZE),
		  .clock_mhz = small_number(row, CW_COLUMN_CLOCK) },
	};

	/* The table repeats for each process of a merged database. */
	cw_vec_each(known, &row->table->gpus)
		if (known->node == agent.node)
			return;
	if (cw_slice_is(text_of(row, CW_COLUMN_AGENT_TYPE), "GPU") &&
	    row->table->gpus.count < MAX_GPUS)
		cw_vec_push(&row->table->gpus, agent);
}

int cw_table_add_row(struct cw_table *table, const struct cw_slice *cells, uint64_t line,
                     struct cw_error *cause)
{
	struct row row = { table, cells, line };

	memset(row.numbers, -1, sizeof(row.numbers));
	for (enum cw_column column = CW_COLUMN_AGENT; column < CW_COLUMN_COUNTER; column++) {
		/* In a table of agents, Gpu_Id is a hash. */
		bool is_used = table->places[column] &&
		               (table->kind != CW_TABLE_AGENTS || column >= CW_COLUMN_NODE);

		if (is_used && read_number(&row, column, cause))
			return -EINVAL;
	}
	if (table->kind == CW_TABLE_AGENTS)
		add_agent(&row);
	else if (table->kind == CW_TABLE_PROCESSES)
		cw_builder_name_process(
			table->builder, process_of(&row),
			cw_builder_text(table->builder, text_of(&row, CW_COLUMN_COMMAND)));
	else
		add_event(&row);
	return 0;
}

void cw_table_finish(struct cw_table *table)
{
	cw_vec_each(gpu, &table->gpus) {
		gpu->device.number = (uint32_t)CW_MAX(gpu->index, 0);
		cw_vec_each(other, &table->gpus)
			gpu->device.number += gpu->index < 0 && other->node < gpu->node;
		cw_builder_describe(table->builder, (uint32_t)gpu->node, &gpu->device);
		cw_builder_describe(
			table->builder,
			KEY_LOGICAL |
				(uint32_t)(gpu->logical_node < 0 ? gpu->node : gpu->logical_node),
			&gpu->device);
		cw_builder_describe(table->builder, KEY_GPU | gpu->device.number, &gpu->device);
	}
	cw_vec_free(&table->gpus);
	table->builder->run = table->run;
}
