#include "runtime/gate.h"

#include "runtime/stream.h"
#include "runtime/thread.h"

CW_THREAD_LOCAL uint32_t cw_thread_is_paused;

static _Atomic uint64_t nr_instances, nr_chosen_ended;

/* The recorder needs to know for what it gathers itself, or hears of late. */
static void tell(enum cw_pause_scope scope, uint32_t thread, bool paused)
{
	struct cw_record_pause record = { .scope = scope, .thread = thread, .paused = paused };

	cw_define(CW_DRAFT(CW_RECORD_PAUSE, record));
}

void cw_gate_set_paused(int paused)
{
	if (!cw_runtime_ready())
		return;

	/* Timed first, so that the recorder takes it to be before a start that ends it. */
	struct cw_record_pause record = { .head.ticks = cw_ticks(), .paused = !!paused };
	uint32_t now = cw_runtime.paused, next = cw_runtime.control->nr_starts + 1;
	uint32_t until = paused ? CW_MAX(now, next) : 0;

	if (atomic_exchange(&cw_runtime.paused, until) != until)
		cw_define(CW_DRAFT(CW_RECORD_PAUSE, record));
}

void cw_gate_pause_for_good(void)
{
	cw_gate_set_paused(true);
	cw_runtime.paused = UINT32_MAX;
}

void cw_gate_set_thread_paused(int paused)
{
	const struct cw_thread *thread = cw_thread_current();

	if (thread && cw_thread_is_paused != !!paused)
		tell(CW_PAUSE_THREAD, thread->id, paused);
	cw_thread_is_paused = !!paused;
}

void cw_gate_set_capturing(bool captures)
{
	cw_runtime.control->nr_captures += captures;
	cw_runtime.control->captures_open += captures ? 1 : -1;
	tell(CW_PAUSE_CAPTURE, 0, !captures);
}

bool cw_gate_capture_begin(void)
{
	uint64_t instance = ++nr_instances;

	if (instance == cw_settings()->capture_first)
		cw_gate_set_capturing(true);
	return instance >= cw_settings()->capture_first && instance <= cw_settings()->capture_last;
}

void cw_gate_capture_end(void)
{
	if (nr_chosen_ended++ == cw_settings()->capture_last - cw_settings()->capture_first)
		cw_gate_set_capturing(false);
}

void cw_gate_after_fork(void)
{
	nr_instances = nr_chosen_ended = 0;
	if (cw_thread_is_paused && cw_self)
		tell(CW_PAUSE_THREAD, cw_self->id, true);
}
