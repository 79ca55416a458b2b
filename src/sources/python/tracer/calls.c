#include "sources/python/tracer/calls.h"

#include <pthread.h>

#include "sources/python/tracer/labels.h"
#include "sources/python/tracer/tasks.h"

#define FIRST_CAPACITY 128u

CW_THREAD_LOCAL struct cw_calls cw_calls;

unsigned cw_calls_pause(bool pauses)
{
	cw_calls.wanted_version = 0;
	if (pauses || cw_calls.nr_pauses)
		cw_calls.nr_pauses += pauses ? 1 : -1;
	return cw_calls.nr_pauses;
}

static bool is_in_scope(void)
{
	if (cw_tracer.traces_all || cw_calls.nr_profiles)
		return true;
	return cw_tracer.nr_profiles &&
	       PyThreadState_GetID(PyThreadState_Get()) > cw_tracer.last_old_thread;
}

bool cw_calls_are_wanted(void)
{
	if (cw_calls.wanted_version != cw_tracer.scope_version)
		cw_calls.wanted_version = !cw_calls.nr_pauses && !cw_calls.nr_mutes && is_in_scope()
		                                  ? cw_tracer.scope_version
		                                  : 0;
	return cw_calls.wanted_version;
}

/* At the thread's end, without the GIL. */
static void release_stack(void *unused)
{
	free(cw_calls.open);
	cw_calls = (struct cw_calls){ 0 };
}

static bool has_room(void)
{
	static pthread_key_t key;
	static bool has_key;

	if (cw_calls.depth < cw_calls.capacity)
		return true;

	uint32_t capacity = CW_MAX(2 * cw_calls.capacity, FIRST_CAPACITY);
	struct cw_open_call *open = reallocarray(cw_calls.open, capacity, sizeof(*open));

	if (!open) {
		cw_tracer.api->problem(
			true, "some Python calls were not traced: the process has no memory left");
		return false;
	}
	cw_calls.open = open;
	cw_calls.capacity = capacity;
	has_key = has_key || !pthread_key_create(&key, release_stack);
	if (has_key)
		pthread_setspecific(key, open);
	return true;
}

/* Returns whether it is recorded. */
static bool push(const void *key, enum cw_verdict verdict, uint32_t name, uint32_t flags)
{
	if (verdict == CW_VERDICT_MUTE) {
		flags |= CW_CALL_MUTES;
		cw_calls.nr_mutes++;
		cw_calls.wanted_version = 0;
	} else if (verdict == CW_VERDICT_INTERNAL) {
		flags |= CW_CALL_INTERNAL;
	} else if (verdict == CW_VERDICT_TRACE && cw_tracer.api->call_enter(name)) {
		flags |= CW_CALL_RECORDED;
	}
	cw_tracer.nr_busy_threads += !cw_calls.depth;
	cw_calls.open[cw_calls.depth++] = (struct cw_open_call){ key, flags };
	return flags & CW_CALL_RECORDED;
}

static void pop(void)
{
	uint32_t flags = cw_calls.open[--cw_calls.depth].flags;

	if (flags & CW_CALL_RECORDED)
		cw_tracer.api->call_leave();
	if (flags & CW_CALL_STARTS_TASK)
		cw_task_leave();
	cw_calls.is_in_task &= !(flags & CW_CALL_STARTS_TASK);
	cw_calls.nr_mutes -= !!(flags & CW_CALL_MUTES);
	cw_tracer.nr_busy_threads -= !cw_calls.depth;
}

static const void *innermost_frame(void)
{
	const struct cw_python_layout *layout = cw_tracer.layout;
	const void *thread = PyThreadState_Get();

	if (layout->thread.frame)
		return (const void *)cw_python_word(thread, layout->thread.frame);
	return (const void *)cw_python_word(
		(const void *)cw_python_word(thread, layout->thread.c_frame),
		layout->c_frame.frame);
}

/* Above an open call it needs a place all the same, or its return could pass for that one's. */
static void pass_over(PyObject *code)
{
	if (cw_code_needs_hook() && !cw_code_find(code))
		cw_code_learn_names(code, NULL);
	if (cw_calls.depth && has_room())
		push(code, CW_VERDICT_SKIP, 0, 0);
	else if (!cw_tracer.traces_all && !cw_tracer.nr_profiles)
		cw_tracer_note_idle();
}

/* What `site` and its .pth files do is part of the interpreter's start, not of the program. */
static CW_COLD bool is_still_starting(void)
{
	CW_KEEP_EXCEPTION;

	return cw_tracer.is_starting = !PyDict_GetItemString(PyImport_GetModuleDict(), "site");
}

void cw_call_enter_slowly(PyObject *code, const void *frame)
{
	if (cw_unlikely(cw_tracer.is_starting) && !cw_calls.nr_mutes && is_still_starting()) {
		if (has_room())
			push(code, CW_VERDICT_MUTE, 0, 0);
		return;
	}

	const struct cw_python_call_options *options = &cw_tracer.options;
	const struct cw_code *known = cw_calls_are_wanted() ? cw_code_judged(code) : NULL;

	if (!known) {
		pass_over(code);
		return;
	}

	enum cw_verdict verdict = known->verdict;
	uint32_t name = known->name, flags = 0;

	if (verdict == CW_VERDICT_TRACE && !cw_tracer.api->is_on())
		verdict = CW_VERDICT_SKIP;
	if (verdict == CW_VERDICT_TRACE && !frame && (options->annotate || !name))
		frame = innermost_frame();
	if (verdict == CW_VERDICT_TRACE && options->label & CW_PYTHON_LABEL_ARGUMENTS)
		name = cw_label(code, known, frame);
	if (!has_room())
		return;
	if (verdict == CW_VERDICT_TRACE && known->flags & CW_CODE_COROUTINE &&
	    !cw_calls.is_in_task) {
		cw_calls.is_in_task = cw_task_enter(known->qualified_name);
		flags = cw_calls.is_in_task ? CW_CALL_STARTS_TASK : 0;
	}
	if (push(code, verdict, name, flags) && options->annotate && frame)
		cw_annotate(known, frame);
}

/*
 * A call that is not there began before tracing did. One that is not innermost has calls above it
 * whose ends were not heard of: a greenlet's, or those of C functions that another profiler took.
 */
void cw_call_leave_slowly(const void *key)
{
	uint32_t depth = cw_calls.depth;

	while (depth && cw_calls.open[depth - 1].key != key)
		depth--;
	while (depth && cw_calls.depth >= depth)
		pop();
}

void cw_call_enter_c(const void *key, enum cw_verdict verdict, uint32_t name)
{
	bool is_ours = cw_calls.depth && cw_calls.open[cw_calls.depth - 1].flags & CW_CALL_INTERNAL;

	if (has_room())
		push(key, is_ours || cw_tracer.is_starting ? CW_VERDICT_SKIP : verdict, name, 0);
}

void cw_call_leave_c(const void *key)
{
	if (cw_calls.depth && cw_calls.open[cw_calls.depth - 1].key == key)
		pop();
}
