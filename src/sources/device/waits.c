/* Synchronisations, and the events that they name. */
#include "runtime/plugin.h"
#include "sources/device/observer.h"
#include "sources/device/table.h"

struct place {
	const struct cw_gpu_agent *agent;
	uint64_t correlation;
	uint32_t queue;
};

static struct cw_table events = CW_TABLE_OF(struct place);

void cw_device_wait(struct cw_gpu_wait *wait)
{
	struct cw_record_wait record = {
		.correlation = wait->correlation,
		.up_to = wait->up_to,
		.waiting_agent = wait->waiting_agent ? wait->waiting_agent->id : 0,
		.waiting_queue = wait->waiting_queue,
		.agent = wait->agent ? wait->agent->id : 0,
		.queue = wait->queue,
	};

	wait->size = sizeof(*wait);
	if (cw_plugin_api.pacer && !wait->waiting_agent)
		cw_plugin_api.pacer->gpu_work_is_awaited(wait->up_to);
	if (cw_plugin_api.is_on())
		cw_plugin_api.put(CW_DRAFT(CW_RECORD_WAIT, record));
	cw_device_tell(wait, wait);
}

void cw_device_event_recorded(const void *event, const struct cw_gpu_agent *agent, uint32_t queue,
                              uint64_t correlation)
{
	if (!cw_table_put(&events, (uintptr_t)event, &(struct place){ agent, correlation, queue }))
		cw_device_dropped(1);
}

void cw_device_wait_for_event(const void *event, struct cw_gpu_wait *wait)
{
	struct place place;

	if (!cw_table_get(&events, (uintptr_t)event, &place))
		return;
	wait->agent = place.agent;
	wait->queue = place.queue;
	wait->up_to = place.correlation;
	cw_device_wait(wait);
}

void cw_device_event_destroyed(const void *event)
{
	cw_table_take(&events, (uintptr_t)event, NULL);
}
