/* What the runtime offers to sources that are separate libraries, built along with it. */
#pragma once

#include <link.h>

#include "runtime/pacer.h"
#include "runtime/stream.h"

struct cw_plugin_api {
	/* False if this process is not being recorded. Then nothing else may be called. */
	bool (*is_recording)(void);
	/* Whether the calling thread's events are wanted just now. */
	bool (*is_on)(void);
	const struct cw_run_settings *(*settings)(void);
	/* 0 if there is no room for a new name. */
	uint32_t (*name)(enum cw_category category, const char *text);
	/* Adds to the calling thread's events, whether or not recording is on. */
	void (*put)(const struct cw_draft *draft);
	void (*define)(const struct cw_draft *draft);
	void (*mark)(const char *text);
	/* A span for a call of a GPU's API. Returns what is_on() would. */
	bool (*call_enter)(const char *name, uint64_t correlation, uint64_t bytes,
	                   bool starts_work);
	void (*call_exit)(void);
	void (*backend_started)(uint32_t backend);
	/* Whether a vendor's library has events that would be lost if the process ended now. */
	void (*holds_events)(bool holds);
	/* That is called if the recording ends before the process does. */
	void (*add_hand_over)(void (*hand_over)(void));
	void (*dropped)(uint64_t count);
	void (*problem)(bool events_lost, const char *text);
	const struct cw_pacer *pacer; /* NULL unless the run is causal */
	void (*starts_own_threads)(bool starts);
	/* As cw_loaded_elf_redirect(). */
	size_t (*redirect)(const struct link_map *map, void *(*choose)(const char *name));
};

/* Weak, so that a plug-in also loads in a process that lacks the runtime. */
extern const struct cw_plugin_api cw_plugin_api CW_EXPORT __attribute__((weak));
