/* What a table's columns mean, in every version of rocprofv3, rocpd and rocprof. */
#include <ctype.h>

#include "import/table.h"

static const struct {
	const char *title;
	enum cw_column column;
} titles[] = {
	{ "Kernel_Name", CW_COLUMN_KERNEL },
	{ "Direction", CW_COLUMN_DIRECTION },
	{ "Function", CW_COLUMN_FUNCTION },
	{ "Domain", CW_COLUMN_DOMAIN },
	{ "Operation_Type", CW_COLUMN_OPERATION_TYPE },
	{ "Arguments", CW_COLUMN_ARGUMENTS },
	{ "Guid", CW_COLUMN_GUID },
	{ "Agent_Type", CW_COLUMN_AGENT_TYPE },
	{ "Name", CW_COLUMN_NAME },
	{ "Product_Name", CW_COLUMN_PRODUCT },
	{ "Command", CW_COLUMN_COMMAND },
	{ "Agent_Id", CW_COLUMN_AGENT },
	{ "Destination_Agent_Id", CW_COLUMN_AGENT },
	{ "gpu-id", CW_COLUMN_AGENT },
	{ "dev-id", CW_COLUMN_AGENT },
	{ "Source_Agent_Id", CW_COLUMN_SOURCE_AGENT },
	{ "Start_Timestamp", CW_COLUMN_START },
	{ "BeginNs", CW_COLUMN_START },
	{ "End_Timestamp", CW_COLUMN_END },
	{ "EndNs", CW_COLUMN_END },
	{ "Process_Id", CW_COLUMN_PID },
	{ "pid", CW_COLUMN_PID },
	{ "Thread_Id", CW_COLUMN_TID },
	{ "tid", CW_COLUMN_TID },
	{ "Queue_Id", CW_COLUMN_QUEUE },
	{ "Stream_Id", CW_COLUMN_STREAM },
	{ "Correlation_Id", CW_COLUMN_CORRELATION },
	{ "Bytes", CW_COLUMN_BYTES },
	{ "Grid_Size_X", CW_COLUMN_GRID },
	{ "Grid_Size_Y", CW_COLUMN_GRID + 1 },
	{ "Grid_Size_Z", CW_COLUMN_GRID + 2 },
	{ "Grid_Size", CW_COLUMN_GRID },
	{ "grd", CW_COLUMN_GRID },
	{ "Workgroup_Size_X", CW_COLUMN_BLOCK },
	{ "Workgroup_Size_Y", CW_COLUMN_BLOCK + 1 },
	{ "Workgroup_Size_Z", CW_COLUMN_BLOCK + 2 },
	{ "Workgroup_Size", CW_COLUMN_BLOCK },
	{ "wgr", CW_COLUMN_BLOCK },
	{ "VGPR_Count", CW_COLUMN_REGISTERS },
	{ "arch_vgpr", CW_COLUMN_REGISTERS },
	{ "vgpr", CW_COLUMN_REGISTERS },
	{ "LDS_Block_Size", CW_COLUMN_SHARED_BYTES },
	{ "Group_Segment_Size", CW_COLUMN_SHARED_BYTES },
	{ "LDS_Per_Workgroup", CW_COLUMN_SHARED_BYTES },
	{ "lds", CW_COLUMN_SHARED_BYTES },
	{ "Scratch_Size", CW_COLUMN_SCRATCH_BYTES },
	{ "Private_Segment_Size", CW_COLUMN_SCRATCH_BYTES },
	{ "Scratch_Per_Workitem", CW_COLUMN_SCRATCH_BYTES },
	{ "scr", CW_COLUMN_SCRATCH_BYTES },
	{ "Node_Id", CW_COLUMN_NODE },
	{ "Logical_Node_Id", CW_COLUMN_LOGICAL_NODE },
	{ "Gpu_Index", CW_COLUMN_GPU_INDEX },
	{ "Cu_Count", CW_COLUMN_COMPUTE_UNITS },
	{ "Wave_Front_Size", CW_COLUMN_WAVE_SIZE },
	{ "Max_Engine_Clk_Fcompute", CW_COLUMN_CLOCK },
	{ "Counter_Name", CW_COLUMN_COUNTER },
	{ "TotalDurationNs", CW_COLUMN_TOTAL },
	{ "Operation", CW_COLUMN_OTHER_OPERATION },
};

/* Only letters and digits count, in either case. */
static bool is_titled(struct cw_slice cell, const char *title)
{
	for (const char *at = cell.at, *end = cw_slice_end(cell);; at++, title++) {
		while (at < end && !isalnum((uint8_t)*at))
			at++;
		while (*title && !isalnum((uint8_t)*title))
			title++;
		if (at == end || !*title)
			return at == end && !*title;
		if (tolower((uint8_t)*at) != tolower((uint8_t)*title))
			return false;
	}
}

static enum cw_table_kind kind_of(const uint32_t *has)
{
	bool is_timed = has[CW_COLUMN_START] && has[CW_COLUMN_END];
	bool has_a_time = has[CW_COLUMN_START] || has[CW_COLUMN_END];

	if (has[CW_COLUMN_COUNTER] ? has[CW_COLUMN_KERNEL]
	                           : has[CW_COLUMN_TOTAL] && has[CW_COLUMN_NAME])
		return CW_TABLE_OTHER;
	if (is_timed && has[CW_COLUMN_KERNEL])
		return CW_TABLE_KERNELS;
	if (is_timed && has[CW_COLUMN_DIRECTION])
		return CW_TABLE_COPIES;
	if (is_timed && has[CW_COLUMN_FUNCTION])
		return CW_TABLE_CALLS;
	if (is_timed && has[CW_COLUMN_OTHER_OPERATION])
		return CW_TABLE_OTHER;
	if (has[CW_COLUMN_AGENT_TYPE] && has[CW_COLUMN_NODE])
		return CW_TABLE_AGENTS;
	if (has[CW_COLUMN_COMMAND] && has[CW_COLUMN_GUID] && has[CW_COLUMN_PID])
		return CW_TABLE_PROCESSES;
	if ((has[CW_COLUMN_KERNEL] || has[CW_COLUMN_DIRECTION] || has[CW_COLUMN_FUNCTION] ||
	     is_timed) &&
	    (has_a_time || has[CW_COLUMN_AGENT] || has[CW_COLUMN_CORRELATION]))
		return CW_TABLE_INCOMPLETE;
	return CW_TABLE_UNKNOWN;
}

void cw_table_init(struct cw_table *table, struct cw_builder *builder,
                   const struct cw_slice *header, size_t nr_cells)
{
	*table = (struct cw_table){ builder, .run = builder ? builder->run : 0 };
	for (size_t place = 0; place < nr_cells; place++) {
		for (size_t i = 0; i < CW_COUNT(titles); i++) {
			if (table->places[titles[i].column] ||
			    !is_titled(header[place], titles[i].title))
				continue;
			table->places[titles[i].column] = (uint32_t)place + 1;
			table->titles[titles[i].column] = titles[i].title;
		}
	}
	table->kind = kind_of(table->places);
}

const char *cw_table_lack(const struct cw_table *table)
{
	if (!table->places[CW_COLUMN_START])
		return "Start_Timestamp or BeginNs (rocprof writes it with --timestamp on)";
	return table->places[CW_COLUMN_END] ? "Kernel_Name, Direction or Function"
	                                    : "End_Timestamp or EndNs";
}
