/* Between the runtime and the tracer, which is a library of its own since it calls Python. */
#pragma once

#include "causeway/causeway.h"
#include "runtime/runtime.h"
#include "unwind/python_layout.h"

#define CW_PYTHON_TRACER_FILE "libcauseway-python.so"
/* Set by `python -m causeway` inside a recording, with the effect of --python-calls. */
#define CW_PYTHON_CALLS_VARIABLE "CAUSEWAY_RUN_CALLS"

struct cw_python_api {
	bool (*is_recording)(void);
	/* Whether the calling thread's events are wanted just now. */
	bool (*is_on)(void);
	const struct cw_run_settings *(*settings)(void);
	void (*problem)(bool events_lost, const char *text);
	/*
	 * Call once, with the GIL. The address is in the tracer, whose frames are plumbing too.
	 * NULL if the interpreter is unknown, or --no-trace leaves it out.
	 */
	const struct cw_python_layout *(*introduce)(const void *tracer);
	void (*call_on_stack)(const void *a, const void *b, void (*function)(void *, void *),
	                      void *stack_top);

	/*
	 * Calls have a stack of spans to themselves, since a region may begin in one call and end
	 * in another. Leave only those that were entered with the result true.
	 */
	uint32_t (*call_name)(const char *text);
	bool (*call_enter)(uint32_t name);
	void (*call_annotate)(const struct cw_annotation *list, size_t count);
	void (*call_leave)(void);
	/* The calls that end from now on are that task's. Key 0 is the thread's own. */
	void (*switch_task)(uint64_t key, const char *name);

	/* On the stack that regions use. */
	void (*span_enter)(enum cw_category category, const char *name,
	                   const struct cw_annotation *list, size_t count);
	void (*span_leave)(void);
	/* The training step in progress, at first step 1, begins now. */
	void (*begin_step)(void);
	/* It ends, and the next begins. */
	void (*next_step)(void);

	/* For a script that started its own recorder. */
	void (*follow_libraries)(void);
	void (*note_rank)(int32_t rank);
	void (*finish)(void);
};

extern const struct cw_python_api cw_python_api CW_EXPORT;

/* The tracer's: starts what the settings ask for. Call with the GIL. */
CW_EXPORT void cw_python_tracer_start(void);
