#include "runtime/plugin.h"

#include "runtime/events.h"

static uint32_t name_id(enum cw_category category, const char *text)
{
	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return 0;

	const struct cw_name *name = cw_lane_name(lane, category, text);

	cw_lane_release(lane);
	return name ? name->id : 0;
}

static void device_op(struct cw_record_device_op *op)
{
	struct cw_lane *lane = cw_lane_claim();

	if (lane) {
		cw_lane_put(lane, CW_DRAFT(CW_RECORD_DEVICE_OP, *op), CW_ORDINARY);
		cw_lane_release(lane);
	}
}

static void holds_events(bool holds)
{
	struct cw_record_holding record = { .holds = holds };

	if (cw_runtime_ready())
		cw_post(CW_DRAFT(CW_RECORD_HOLDING, record));
}

const struct cw_plugin_api cw_plugin_api = {
	.is_recording = cw_runtime_ready,
	.name = name_id,
	.device_op = device_op,
	.holds_events = holds_events,
	.dropped = cw_count_dropped,
	.problem = cw_report_problem,
};
