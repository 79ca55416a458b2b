#include "runtime/gpu_calls.h"

#include "runtime/call_stacks.h"
#include "runtime/events.h"

bool cw_gpu_call_enter(const char *name, uint64_t correlation, uint64_t bytes, bool starts_work)
{
	cw_span_enter(CW_CATEGORY_GPU_API, name);
	if (!cw_gate_is_open())
		return false;

	struct cw_lane *lane = cw_lane_claim();

	if (!lane)
		return true;

	struct cw_record_call record = { .head.ticks = lane->last_ticks,
		                         .correlation = correlation,
		                         .bytes = bytes };

	if (cw_lane_innermost_is_recorded(lane)) {
		if (starts_work && cw_settings()->launch_stacks)
			record.stack_slot = cw_call_stack_slot(lane);
		cw_lane_put(lane, CW_DRAFT(CW_RECORD_CALL, record), CW_ESSENTIAL);
	}
	cw_lane_release(lane);
	return true;
}
