/* The tables of AMD's profilers, from a CSV file or a query. Columns are known by their names. */
#pragma once

#include "import/builder.h"

enum cw_column {
	/* Text */
	CW_COLUMN_KERNEL,
	CW_COLUMN_DIRECTION,
	CW_COLUMN_FUNCTION,
	CW_COLUMN_DOMAIN,
	CW_COLUMN_OPERATION_TYPE,
	CW_COLUMN_ARGUMENTS,
	CW_COLUMN_GUID,
	CW_COLUMN_AGENT_TYPE,
	CW_COLUMN_NAME,
	CW_COLUMN_PRODUCT,
	CW_COLUMN_COMMAND,
	/* Text that ends in a number */
	CW_COLUMN_AGENT,
	CW_COLUMN_SOURCE_AGENT,
	/* Whole numbers */
	CW_COLUMN_START,
	CW_COLUMN_END,
	CW_COLUMN_PID,
	CW_COLUMN_TID,
	CW_COLUMN_QUEUE,
	CW_COLUMN_STREAM,
	CW_COLUMN_CORRELATION,
	CW_COLUMN_BYTES,
	CW_COLUMN_GRID,
	CW_COLUMN_BLOCK = CW_COLUMN_GRID + 3,
	CW_COLUMN_REGISTERS = CW_COLUMN_BLOCK + 3,
	CW_COLUMN_SHARED_BYTES,
	CW_COLUMN_SCRATCH_BYTES,
	CW_COLUMN_NODE,
	CW_COLUMN_LOGICAL_NODE,
	CW_COLUMN_GPU_INDEX,
	CW_COLUMN_COMPUTE_UNITS,
	CW_COLUMN_WAVE_SIZE,
	CW_COLUMN_CLOCK,
	/* These only tell what kind of table it is. */
	CW_COLUMN_COUNTER,
	CW_COLUMN_TOTAL,
	CW_COLUMN_OTHER_OPERATION,
	CW_NR_COLUMNS,
};

enum cw_table_kind {
	CW_TABLE_UNKNOWN,
	CW_TABLE_KERNELS,
	CW_TABLE_COPIES,
	CW_TABLE_CALLS,
	CW_TABLE_AGENTS,
	CW_TABLE_PROCESSES,
	CW_TABLE_INCOMPLETE, /* events, without a column that they need */
	CW_TABLE_OTHER,      /* totals, counters or allocations */
};

struct cw_table_agent {
	int64_t node, logical_node, index;
	struct cw_device device;
};

struct cw_table {
	struct cw_builder *builder;
	enum cw_table_kind kind;
	uint32_t places[CW_NR_COLUMNS]; /* counting from 1; 0 if it has no such column */
	const char *titles[CW_NR_COLUMNS];
	uint32_t run;
	CW_VEC(struct cw_table_agent) gpus;
};

/* Needs no builder, and no finishing, just to tell the kind. */
void cw_table_init(struct cw_table *table, struct cw_builder *builder,
                   const struct cw_slice *header, size_t nr_cells);
/* `line` is 0 where there are none. On failure `cause` says what is wrong with the row. */
int cw_table_add_row(struct cw_table *table, const struct cw_slice *cells, uint64_t line,
                     struct cw_error *cause);
void cw_table_finish(struct cw_table *table);
/* The column that an incomplete table lacks. */
const char *cw_table_lack(const struct cw_table *table);
