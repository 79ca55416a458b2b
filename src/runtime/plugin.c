#include "runtime/plugin.h"

#include "runtime/events.h"
#include "runtime/gpu_calls.h"
#include "runtime/lifecycle.h"
#include "runtime/loaded_elf.h"
#include "runtime/values.h"

static void put(const struct cw_draft *draft)
{
	struct cw_lane *lane = cw_lane_claim();

	if (lane) {
		cw_lane_put(lane, draft, CW_ORDINARY);
		cw_lane_release(lane);
	}
}

static void define(const struct cw_draft *draft)
{
	if (cw_runtime_ready())
		cw_define(draft);
}

static void mark(const char *text)
{
	cw_moment(text, CW_POINT_MARK, NULL);
}

static void call_exit(void)
{
	cw_span_leave();
}

static void backend_started(uint32_t backend)
{
	struct cw_record_id record = { .id = backend };

	define(CW_DRAFT(CW_RECORD_BACKEND, record));
}

static void holds_events(bool holds)
{
	struct cw_record_holding record = { .holds = holds };

	if (cw_runtime_ready())
		cw_post(CW_DRAFT(CW_RECORD_HOLDING, record));
}

static void starts_own_threads(bool starts)
{
	cw_starts_own_threads = starts;
}

const struct cw_plugin_api cw_plugin_api = {
	.is_recording = cw_runtime_ready,
	.is_on = cw_gate_is_open,
	.settings = cw_settings,
	.name = cw_values_name,
	.put = put,
	.define = define,
	.mark = mark,
	.call_enter = cw_gpu_call_enter,
	.call_exit = call_exit,
	.backend_started = backend_started,
	.holds_events = holds_events,
	.add_hand_over = cw_exit_add_hand_over,
	.dropped = cw_count_dropped,
	.problem = cw_report_problem,
	.pacer = &cw_pacer,
	.starts_own_threads = starts_own_threads,
	.redirect = cw_loaded_elf_redirect,
};
