/* Recognises CPython among the loaded objects by what it exports, whenever it appears. */
#include "sources/python/python.h"

#include "runtime/loaded_elf.h"
#include "runtime/stream.h"

struct cw_python cw_python;

/* An executable may hold the only live copy of a library's variable. */
struct cw_address_range cw_python_symbol(const char *name)
{
	struct cw_address_range found = cw_loaded_elf_symbol(_r_debug.r_map, name);

	return found.start ? found : cw_loaded_elf_symbol(cw_python.map, name);
}

static bool exports(const struct link_map *map, const char *name)
{
	return cw_loaded_elf_symbol(map, name).start;
}

/* 0 if it is no Python 3 with the usual layout of objects. */
static unsigned find_minor_version(const struct link_map *map)
{
	const unsigned long *version = (const void *)cw_loaded_elf_symbol(map, "Py_Version").start;

	/* Builds without the GIL, and those that list every object, have longer headers. */
	if (exports(map, "_Py_DecRefShared") || exports(map, "_Py_ForgetReference"))
		return 0;
	if (version)
		return *version >> 24 == 3 ? *version >> 16 & 0xff : 0;
	/* Before 3.11 only a call could tell, and it is too early for one. */
	return exports(map, "PyGC_Enable") ? 10 : exports(map, "PyCMethod_New") ? 9 : 0;
}

/* Otherwise it is linked into some program, whose own frames must stay. */
static bool is_python_alone(const char *path)
{
	while (strchr(path, '/'))
		path = strchr(path, '/') + 1;
	return strstr(path, "python");
}

static void report_unknown(const char *path)
{
	const struct cw_python_settings *settings = &cw_settings()->python;
	bool lacks_spans = settings->calls || settings->torch || settings->gil;
	char text[512], *end = mempcpy(text, path, strnlen(path, sizeof(text) / 2));

	end = stpcpy(end, " is not a Python that this Causeway knows (CPython " CW_PYTHON_VERSIONS
	                  ", with the GIL), so it has native stacks only");
	stpcpy(end, lacks_spans ? ", and nothing in it was traced" : "");
	cw_report_problem(lacks_spans, text);
}

static void module_added(const struct link_map *map, struct cw_address_range code, const char *path)
{
	struct cw_python_interpreter *interpreter = &cw_python.interpreter;

	if (cw_python.layout || cw_settings()->python.is_off || !exports(map, "PyEval_EvalCode"))
		return;
	cw_python.map = map;
	interpreter->minor = find_minor_version(map);
	interpreter->code_type = cw_python_symbol("PyCode_Type").start;
	interpreter->loop = cw_python_symbol("_PyEval_EvalFrameDefault");
	if (!cw_settings()->python.shows_plumbing)
		interpreter->plumbing = is_python_alone(path) ? code : interpreter->loop;
	cw_python.current_thread =
		(void *(*)(void))cw_python_symbol("PyGILState_GetThisThreadState").start;
	cw_python.is_finalizing =
		(int (*)(void))cw_python_symbol(interpreter->minor < 13 ? "_Py_IsFinalizing"
	                                                                : "Py_IsFinalizing")
			.start;
	if (cw_python.current_thread && cw_python.is_finalizing)
		cw_python.layout = cw_python_layout(interpreter->minor);
	if (!cw_python.layout) {
		report_unknown(path);
		return;
	}
	cw_python_await_start();
	cw_stack_add_frames = cw_python_add_frames;
}

/* In a forked child, the thread that forked is the main one. */
static void start(void)
{
	if (cw_python.main_thread) {
		cw_python.main_thread = (uintptr_t)cw_python.current_thread();
		cw_python_describe();
	}
}

static void module_gone(struct cw_address_range code)
{
	if (cw_python.interpreter.loop.start - code.start < code.end - code.start) {
		cw_stack_add_frames = NULL;
		cw_python.layout = NULL;
		cw_python.main_thread = 0;
	}
}

const struct cw_source cw_python_source = { .start = start,
	                                    .module_added = module_added,
	                                    .module_gone = module_gone };
