/* Recognises CPython among the loaded objects by what it exports, whenever it appears. */
#include "sources/python/python.h"

#include "runtime/loaded_elf.h"
#include "runtime/stream.h"

struct cw_python cw_python;

/* An executable may hold the only live copy of a library's variable. */
static uint64_t find_variable(const struct link_map *map, const char *name)
{
	uint64_t address = cw_loaded_elf_symbol(_r_debug.r_map, name).start;

	return address ? address : cw_loaded_elf_symbol(map, name).start;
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

static void report_unknown(const char *path)
{
	char text[512], *end = mempcpy(text, path, strnlen(path, sizeof(text) / 2));

	stpcpy(end, " is not a Python that this Causeway knows (CPython " CW_PYTHON_VERSIONS
	            ", with the GIL), so it has native stacks only");
	cw_report_problem(false, text);
}

/* Otherwise it is linked into some program, whose own frames must stay. */
static bool is_python_alone(const char *path)
{
	while (strchr(path, '/'))
		path = strchr(path, '/') + 1;
	return strstr(path, "python");
}

static void module_added(const struct link_map *map, struct cw_address_range code, const char *path)
{
	struct cw_python_interpreter *interpreter = &cw_python.interpreter;

	if (cw_python.layout || cw_settings()->python.is_off || !exports(map, "PyEval_EvalCode"))
		return;
	interpreter->minor = find_minor_version(map);
	interpreter->code_type = find_variable(map, "PyCode_Type");
	interpreter->loop = cw_loaded_elf_symbol(map, "_PyEval_EvalFrameDefault");
	if (!cw_settings()->python.shows_plumbing)
		interpreter->plumbing = is_python_alone(path) ? code : interpreter->loop;
	cw_python.current_thread =
		(void *(*)(void))cw_loaded_elf_symbol(map, "PyGILState_GetThisThreadState").start;
	cw_python.is_finalizing =
		(int (*)(void))cw_loaded_elf_symbol(
			map, interpreter->minor < 13 ? "_Py_IsFinalizing" : "Py_IsFinalizing")
			.start;
	if (cw_python.current_thread && cw_python.is_finalizing)
		cw_python.layout = cw_python_layout(interpreter->minor);
	if (!cw_python.layout) {
		report_unknown(path);
		return;
	}

	struct cw_python_builtin *const *builtins =
		(const void *)find_variable(map, "PyImport_Inittab");

	cw_python_await_start(builtins ? *builtins : NULL);
	cw_stack_add_frames = cw_python_add_frames;
}

static void module_gone(struct cw_address_range code)
{
	if (cw_python.interpreter.loop.start - code.start < code.end - code.start) {
		cw_stack_add_frames = NULL;
		cw_python.layout = NULL;
		cw_python.main_thread = 0;
	}
}

const struct cw_source cw_python_source = { .module_added = module_added,
	                                    .module_gone = module_gone };
