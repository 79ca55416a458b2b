/* The runtime's side of Python: what needs no call into the interpreter, or only a safe one. */
#pragma once

#include "runtime/source.h"
#include "runtime/stacks.h"

/* Filled in once, before cw_python_add_frames() is put to use. */
struct cw_python {
	struct cw_python_interpreter interpreter;
	const struct cw_python_layout *layout;
	const struct link_map *map;
	void *(*current_thread)(void);
	int (*is_finalizing)(void);
	/* The PyThreadState of the thread that started the interpreter; 0 before. */
	_Atomic uint64_t main_thread;
	/* Holds the GIL's condition, and none of those with which some builds make their locks. */
	struct cw_address_range state;
};

extern struct cw_python cw_python __attribute__((visibility("hidden")));
extern const struct cw_source cw_python_source;

cw_stack_hook cw_python_add_frames;

/* Where one of the interpreter's variables or functions is. */
struct cw_address_range cw_python_symbol(const char *name);

void cw_python_await_start(void);
/* While its start has not been seen: says so if that was missed. Signal-safe. */
void cw_python_check_start(void);
/* On the interpreter's main thread. */
void cw_python_note_start(void);
/* Tells the recorder of the interpreter. */
void cw_python_describe(void);

void cw_python_watch_gil(void);
void cw_python_begin_step(void);
void cw_python_next_step(void);
