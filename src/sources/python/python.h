/* The runtime's side of Python: finding the interpreter, and putting its frames into stacks. */
#pragma once

#include "runtime/source.h"
#include "runtime/stacks.h"

/* Filled in once, before cw_python_add_frames() is put to use. */
struct cw_python {
	struct cw_python_interpreter interpreter;
	const struct cw_python_layout *layout;
	void *(*current_thread)(void);
	int (*is_finalizing)(void);
	/* The PyThreadState of the thread that started the interpreter; 0 before. */
	_Atomic uint64_t main_thread;
};

extern struct cw_python cw_python __attribute__((visibility("hidden")));
extern const struct cw_source cw_python_source;

cw_stack_hook cw_python_add_frames;

/* An entry of PyImport_Inittab. */
struct cw_python_builtin {
	const char *name;
	void *(*initialise)(void);
};

void cw_python_await_start(struct cw_python_builtin *builtins);
