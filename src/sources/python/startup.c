/*
 * Gets control while the interpreter starts, with no file, variable or module that the program
 * could see: by standing in for the initialiser of `posix`, which every interpreter imports.
 */
#include "sources/python/python.h"

static void *(*initialise_posix)(void);

static void *on_start(void)
{
	if (!cw_python.main_thread)
		cw_python.main_thread = (uintptr_t)cw_python.current_thread();
	return initialise_posix();
}

void cw_python_await_start(struct cw_python_builtin *builtins)
{
	for (; builtins && builtins->name; builtins++) {
		if (!strcmp(builtins->name, "posix")) {
			initialise_posix = builtins->initialise;
			builtins->initialise = on_start;
			return;
		}
	}
}
