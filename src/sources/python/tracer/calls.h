/* Each thread's open calls. The hooks tell of calls here; the usual case is inline. */
#pragma once

#include "sources/python/tracer/code.h"

enum cw_call_flag {
	CW_CALL_RECORDED = 1,
	CW_CALL_MUTES = 2,
	CW_CALL_INTERNAL = 4,
	CW_CALL_STARTS_TASK = 8,
};

struct cw_open_call {
	const void *key; /* the code object, or a C function's definition */
	uint32_t flags;
};

struct cw_calls {
	struct cw_open_call *open;
	uint32_t depth, capacity;
	/* The scope's version while the thread's calls are wanted; else 0. */
	uint32_t wanted_version;
	uint32_t nr_profiles, nr_pauses, nr_mutes;
	bool is_in_task;
};

extern CW_THREAD_LOCAL struct cw_calls cw_calls __attribute__((visibility("hidden")));

/* Pauses nest. Returns how many are in force on this thread. */
unsigned cw_calls_pause(bool pauses);
bool cw_calls_are_wanted(void);

/* `frame` may be NULL for the thread's innermost. */
void cw_call_enter_slowly(PyObject *code, const void *frame);
void cw_call_leave_slowly(const void *key);

/* For a C function. A call that is not entered may still be left. */
void cw_call_enter_c(const void *key, enum cw_verdict verdict, uint32_t name);
void cw_call_leave_c(const void *key);

CW_INLINE void cw_call_enter(PyObject *code, const struct cw_code *known, const void *frame)
{
	struct cw_calls *calls = &cw_calls;
	uint32_t depth = calls->depth;

	if (cw_unlikely(!known || known->plain_version != cw_tracer.options_version ||
	                calls->wanted_version != cw_tracer.scope_version || !depth ||
	                depth == calls->capacity)) {
		cw_call_enter_slowly(code, frame);
		return;
	}

	struct cw_open_call *call = &calls->open[depth];

	calls->depth = depth + 1;
	call->key = code;
	call->flags = cw_tracer.api->call_enter(known->name) ? CW_CALL_RECORDED : 0;
}

CW_INLINE void cw_call_leave(const void *code)
{
	struct cw_calls *calls = &cw_calls;
	uint32_t depth = calls->depth;

	if (cw_unlikely(depth < 2 || calls->open[depth - 1].key != code ||
	                calls->open[depth - 1].flags != CW_CALL_RECORDED)) {
		cw_call_leave_slowly(code);
		return;
	}
	calls->depth = depth - 1;
	cw_tracer.api->call_leave();
}
