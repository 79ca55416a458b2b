#include "sources/python/api.h"

#include "runtime/annotations.h"
#include "runtime/events.h"
#include "runtime/lifecycle.h"
#include "runtime/modules.h"
#include "runtime/signals.h"
#include "sources/python/python.h"

static const struct cw_python_layout *introduce(const void *tracer)
{
	if (!cw_python.layout)
		return NULL;
	if (!cw_settings()->python.shows_plumbing)
		cw_python.interpreter.tracer = cw_modules_code_around((uintptr_t)tracer);
	if (cw_python.main_thread)
		cw_python_describe();
	else
		cw_python_note_start();
	return cw_python.layout;
}

static void call_on_stack(const void *a, const void *b, void (*function)(void *, void *), void *top)
{
	cw_call_on_stack(a, b, (void (*)(const siginfo_t *, const ucontext_t *))function, top);
}

static uint32_t call_name(const char *text)
{
	const struct cw_name *name = cw_name_intern(CW_CATEGORY_PYTHON, text);

	return name ? name->id : 0;
}

static CW_COLD bool call_enter_slowly(uint32_t name)
{
	struct cw_thread *thread = cw_self && cw_self->tid ? cw_self : cw_thread_current();

	if (!cw_gate_is_open())
		return false;
	if (!thread || !name || thread->calls.depth == CW_MAX_SPAN_DEPTH) {
		cw_count_dropped(1);
		return false;
	}
	if (!cw_lane_put_word(&thread->calls, CW_WORD_ENTER, name))
		return false;
	thread->calls.depth++;
	return true;
}

/* Python runs no code in a signal handler, so the lane needs no guard. */
static bool call_enter(uint32_t name)
{
	struct cw_thread *thread = cw_self;

	if (cw_likely(thread && name && thread->calls.depth < CW_MAX_SPAN_DEPTH &&
	              cw_gate_is_wide_open() &&
	              cw_lane_try_word(&thread->calls, CW_WORD_ENTER, name))) {
		thread->calls.depth++;
		return true;
	}
	return call_enter_slowly(name);
}

static CW_COLD void call_leave_slowly(struct cw_lane *lane)
{
	lane->nr_abandoned += !cw_lane_put_word(lane, CW_WORD_LEAVE, 0);
}

static void call_leave(void)
{
	struct cw_thread *thread = cw_self;

	/* A forked child returns from calls that are its parent's. */
	if (cw_unlikely(!thread || !thread->calls.depth))
		return;
	thread->calls.depth--;
	if (cw_unlikely(!cw_lane_try_word(&thread->calls, CW_WORD_LEAVE, 0)))
		call_leave_slowly(&thread->calls);
}

static void call_annotate(const struct cw_annotation *list, size_t count)
{
	struct cw_encoded_annotations encoded;
	struct {
		struct cw_record head;
	} record = { .head.ticks = cw_self->calls.last_ticks };

	cw_annotations_encode(&encoded, list, count);
	cw_lane_put(&cw_self->calls,
	            CW_DRAFT_WITH(CW_RECORD_ANNOTATE, record, encoded.bytes, encoded.size),
	            CW_ESSENTIAL);
	cw_annotations_discard(&encoded);
}

static void switch_task(uint64_t key, const char *name)
{
	struct cw_record_task record = { .key = key };

	if (cw_self && cw_self->tid)
		cw_lane_put(&cw_self->calls,
		            CW_DRAFT_WITH(CW_RECORD_TASK, record, name, strlen(name)),
		            CW_ESSENTIAL);
}

static void span_enter(enum cw_category category, const char *name,
                       const struct cw_annotation *list, size_t count)
{
	struct cw_encoded_annotations encoded;

	cw_annotations_encode(&encoded, list, count);
	cw_span_enter_annotated(category, name, encoded.bytes, encoded.size);
	cw_annotations_discard(&encoded);
}

static void span_leave(void)
{
	cw_span_leave();
}

static void note_rank(int32_t rank)
{
	struct cw_record_id record = { .id = (uint32_t)rank };

	if (cw_runtime_ready())
		cw_define(CW_DRAFT(CW_RECORD_RANK, record));
}

static void finish(void)
{
	cw_exit_hand_over();
	cw_gate_pause_for_good();
	cw_exit_finish_recording();
}

const struct cw_python_api cw_python_api = {
	.is_recording = cw_runtime_ready,
	.is_on = cw_gate_is_open,
	.settings = cw_settings,
	.problem = cw_report_problem,
	.introduce = introduce,
	.call_on_stack = call_on_stack,
	.call_name = call_name,
	.call_enter = call_enter,
	.call_annotate = call_annotate,
	.call_leave = call_leave,
	.switch_task = switch_task,
	.span_enter = span_enter,
	.span_leave = span_leave,
	.begin_step = cw_python_begin_step,
	.next_step = cw_python_next_step,
	.follow_libraries = cw_interpose_late,
	.note_rank = note_rank,
	.finish = finish,
};
