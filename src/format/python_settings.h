/* What a run asks of Python. */
#pragma once

#include "base/compiler.h"

/* In the order of their bits. */
#define CW_PYTHON_LABEL_NAMES "args|line|file|path"

enum cw_python_label_part {
	CW_PYTHON_LABEL_ARGUMENTS = 1,
	CW_PYTHON_LABEL_LINE = 2,
	CW_PYTHON_LABEL_FILE = 4,
	CW_PYTHON_LABEL_PATH = 8,
	CW_PYTHON_LABEL_BARE = 16, /* no class or outer function; for the rocprofsys package */
};

enum cw_python_pattern_list {
	CW_PYTHON_RESTRICT_FUNCTIONS,
	CW_PYTHON_INCLUDE_FUNCTIONS,
	CW_PYTHON_EXCLUDE_FUNCTIONS,
	CW_PYTHON_RESTRICT_MODULES,
	CW_PYTHON_INCLUDE_MODULES,
	CW_PYTHON_EXCLUDE_MODULES,
	CW_NR_PYTHON_PATTERN_LISTS,
};

/* How calls are traced, whether all of them or those in the package's `profile` blocks. */
struct cw_python_call_options {
	uint64_t verbosity;
	uint32_t label; /* enum cw_python_label_part bits */
	bool c_calls, annotate, internal;
};

struct cw_python_settings {
	bool is_off, shows_plumbing;
	bool calls, torch, gil;
	struct cw_python_call_options options;
	/* Each is its list's number plus 1, then its text and a NUL. A NUL ends them. */
	char patterns[4096];
};

/* How the names of some spans begin, which the tracer and the table of steps both know. */
#define CW_TORCH_DATA_LABEL "enumerate(DataLoader)"
#define CW_TORCH_OPTIMISER_LABEL "Optimizer.step#"
#define CW_TORCH_BACKWARD_NAME "autograd::engine::evaluate_function"
#define CW_GIL_WAIT_NAME "GIL wait"
#define CW_STEP_NAME "step"
/* The key of a step's annotation. */
#define CW_STEP_NUMBER "number"
