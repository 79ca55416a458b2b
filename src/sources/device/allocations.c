/* Keeps each allocation's size and place, which a free does not repeat. */
#include "runtime/plugin.h"
#include "sources/device/observer.h"
#include "sources/device/table.h"

struct block {
	const struct cw_gpu_agent *agent;
	uint64_t bytes;
};

static struct cw_table blocks = CW_TABLE_OF(struct block);

static void record_change(const struct cw_gpu_agent *agent, int64_t bytes)
{
	struct cw_record_allocation record = { .bytes = bytes, .agent = agent ? agent->id : 0 };

	/* Also during a pause, or the total would be wrong after it. */
	cw_plugin_api.put(CW_DRAFT(CW_RECORD_ALLOCATION, record));
}

void cw_device_allocation(struct cw_gpu_allocation *allocation)
{
	struct block old;

	allocation->size = sizeof(*allocation);
	/* Memory also goes with its context, which we notice when the address is used again. */
	if (cw_table_take(&blocks, allocation->address, &old))
		record_change(old.agent, -(int64_t)old.bytes);
	else if (allocation->is_freed)
		return;
	if (allocation->is_freed) {
		allocation->agent = old.agent;
		allocation->bytes = old.bytes;
	} else if (cw_table_put(&blocks, allocation->address,
	                        &(struct block){ allocation->agent, allocation->bytes })) {
		record_change(allocation->agent, (int64_t)allocation->bytes);
	}
	cw_device_tell(allocation, allocation);
}
