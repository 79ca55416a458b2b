/* The tracer's state. Unless it says otherwise, everything in this folder needs the GIL. */
#pragma once

#include "sources/python/tracer/cpython.h"

#include "sources/python/api.h"
#include "unwind/python_stack.h"

/* A way of hearing of calls. `connect` may be called again, when the options have changed. */
struct cw_hook {
	bool (*connect)(void);
	void (*disconnect)(void);
	void (*forget)(void); /* the interpreter has gone; may be NULL */
};

extern const struct cw_hook cw_evaluation_hook, cw_monitoring_hook;

struct cw_tracer {
	/* NULL until the process is recorded; the layout also if its Python is unknown. */
	const struct cw_python_api *api;
	const struct cw_api *regions;
	const struct cw_python_layout *layout;
	bool loaded_runtime; /* rather than finding it preloaded */

	struct cw_python_call_options options;
	uint32_t options_version; /* never 0 */

	/* Whose calls are traced. The version counts changes. */
	uint32_t scope_version;
	bool traces_all, is_connected;
	bool is_starting;          /* `site` has yet to be imported */
	unsigned nr_profiles;      /* `profile` blocks that are open, on any thread */
	uint64_t last_old_thread;  /* threads with later ids were started inside one */
	unsigned nr_busy_threads;  /* those with open calls */
	unsigned nr_ignored_calls; /* since the last block ended */
};

extern struct cw_tracer cw_tracer __attribute__((visibility("hidden")));

/* Finds the runtime and takes on its settings, once. False if this process is not recorded. */
bool cw_tracer_attach(void);
void cw_tracer_options_changed(void);
/* Opens or closes a `profile` block on this thread. Returns how many are open there. */
unsigned cw_tracer_profile(bool opens);
void cw_tracer_stop(void);
/* A hook has heard of a call while nothing is being traced. */
void cw_tracer_note_idle(void);

/* For a struct cw_python_reader of objects that are known to be live. */
const void *cw_view_live_object(struct cw_python_reader *reader, uint64_t address, size_t size);

struct cw_text {
	char bytes[CW_PYTHON_MAX_TEXT_BYTES + 1];
};

/* The start of a string as UTF-8; "" for NULL or anything else. Returns the bytes. */
const char *cw_text_of(PyObject *string, struct cw_text *text);
/* A line on stderr, if the verbosity is that high. */
CW_PRINTF(2, 3) void cw_tracer_say(unsigned verbosity, const char *format, ...);
