/* What `causeway run` was asked to do. */
#pragma once

#include "base/vec.h"
#include "format/arena.h"
#include "patch/selection.h"

/* How much of the end of a run a flight recorder keeps. 0 is no limit. */
struct cw_keep {
	uint64_t ns, bytes;
};

struct cw_run_options {
	char *const *command;
	const char *output; /* NULL picks a new name */
	const char *library_folder;
	const char *debug_folders;
	struct cw_run_settings settings;
	uint64_t delay_ns, duration_ns; /* 0: none */
	uint64_t grace_ns;
	struct cw_keep keep;
	uint64_t max_bytes;       /* 0: no cap */
	uint32_t dropped_plugins; /* a bit for each enum cw_plugin_id */
	bool overwrite, paused, no_metrics, use_libomp;
	const char *events;
	const struct cw_causal_options *causal; /* or NULL */
	struct cw_function_options functions;
	struct cw_function_selection *function_selection; /* if anything is to be patched */
	bool is_for_script;                               /* our parent is the program */
	int kept_fd; /* stays open in the launcher, unless it is 0 */
	const char *python_label;
	cw_text_vec python_patterns[CW_NR_PYTHON_PATTERN_LISTS];
};
