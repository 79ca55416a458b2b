/*
 * Gets control while the interpreter starts, with no file, variable or module that the program
 * could see: by standing in for the initialiser of `posix`, which every interpreter imports.
 */
#include <dlfcn.h>
#include <errno.h>

#include "runtime/environment.h"
#include "runtime/stream.h"
#include "sources/python/api.h"
#include "sources/python/python.h"

/* An entry of PyImport_Inittab. */
struct builtin {
	const char *name;
	void *(*initialise)(void);
};

static void *(*initialise_posix)(void);

void cw_python_describe(void)
{
	struct cw_record_python record = { .interpreter = cw_python.interpreter,
		                           .main_thread = cw_python.main_thread,
		                           .state_start = cw_python.state.start,
		                           .state_end = cw_python.state.end };

	cw_define(CW_DRAFT(CW_RECORD_PYTHON, record));
}

void cw_python_note_start(void)
{
	cw_python.state = cw_python_symbol("_PyRuntime");
	if (!cw_python.main_thread && cw_settings()->python.gil)
		cw_python_watch_gil();
	cw_python.main_thread = (uintptr_t)cw_python.current_thread();
	cw_python_describe();
}

static void start_tracer(void)
{
	const char *runtime = cw_environment_library();
	size_t folder = strlen(runtime);
	char text[PATH_MAX + sizeof(CW_PYTHON_TRACER_FILE)];

	while (folder && runtime[folder - 1] != '/')
		folder--;
	stpcpy(mempcpy(text, runtime, CW_MIN(folder, PATH_MAX)), CW_PYTHON_TRACER_FILE);

	void *library = dlopen(text, RTLD_NOW);
	void (*start)(void) =
		library ? (void (*)(void))dlsym(library, "cw_python_tracer_start") : NULL;

	if (start) {
		start();
		return;
	}

	const char *reason = dlerror();
	char *end = stpcpy(text, "Python calls and PyTorch were not traced: ");

	stpcpy(mempcpy(end, reason, strnlen(reason, PATH_MAX / 2)),
	       ". Build Causeway with Python's headers installed");
	cw_report_problem(true, text);
}

static bool is_main_interpreter(void)
{
	void *(*current)(void) = (void *(*)(void))cw_python_symbol("PyInterpreterState_Get").start;
	void *(*first)(void) = (void *(*)(void))cw_python_symbol("PyInterpreterState_Main").start;

	return current && first && current() == first();
}

static void *on_start(void)
{
	CW_KEEP_ERRNO;
	const struct cw_python_settings *settings = &cw_settings()->python;

	if (cw_runtime_ready() && is_main_interpreter()) {
		cw_python_note_start();
		if (settings->calls || settings->torch || getenv(CW_PYTHON_CALLS_VARIABLE))
			start_tracer();
	}
	return initialise_posix();
}

void cw_python_check_start(void)
{
	const struct cw_python_settings *settings = &cw_settings()->python;
	int (*is_initialised)(void) = (int (*)(void))cw_python_symbol("Py_IsInitialized").start;
	static _Atomic bool has_told;

	if ((settings->calls || settings->torch || settings->gil) && !cw_settings()->script_pid &&
	    is_initialised && is_initialised() && !atomic_exchange(&has_told, true))
		cw_report_problem(
			true,
			"a Python was not traced: the program loaded it with dlopen(), and it had "
			"started before that was noticed. Add its libpython to LD_PRELOAD");
}

void cw_python_await_start(void)
{
	struct builtin *const *table = (const void *)cw_python_symbol("PyImport_Inittab").start;

	for (struct builtin *builtin = table ? *table : NULL; builtin && builtin->name; builtin++) {
		if (!strcmp(builtin->name, "posix")) {
			initialise_posix = builtin->initialise;
			builtin->initialise = on_start;
			return;
		}
	}
}
