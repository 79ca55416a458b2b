#include "sources/python/tracer/tracer.h"

#include <dlfcn.h>

#include "sources/python/tracer/calls.h"
#include "sources/python/tracer/imports.h"
#include "sources/python/tracer/tasks.h"

/* Connecting makes Python prepare its code anew, so a hook outlasts a short gap between blocks. */
#define PATIENCE_CALLS 20000u

struct cw_tracer cw_tracer = { .options_version = 1, .scope_version = 1 };

static const struct cw_hook *hook(void)
{
	return cw_tracer.layout->minor < 12 ? &cw_evaluation_hook : &cw_monitoring_hook;
}

static void connect_hook(void)
{
	CW_KEEP_EXCEPTION;

	cw_tracer.is_connected = cw_tracer.layout && cw_code_setup() && hook()->connect();
	if (!cw_tracer.is_connected)
		cw_tracer.api->problem(true, cw_tracer.layout
		                                     ? "Python calls were not traced: other tools "
		                                       "have taken every place for a hook"
		                                     : "Python calls were not traced: this Python "
		                                       "is unknown, or --no-trace leaves it out");
}

/* A program may start Python again. */
static void forget_interpreter(void)
{
	cw_tracer.api = NULL;
	cw_tracer.is_connected = false;
	cw_code_forget();
	cw_task_forget();
	if (cw_tracer.layout && hook()->forget)
		hook()->forget();
}

static void take_settings(const struct cw_python_settings *settings)
{
	struct cw_python_call_options *options = &cw_tracer.options;

	options->verbosity = CW_MAX(options->verbosity, settings->options.verbosity);
	options->label |= settings->options.label;
	options->c_calls |= settings->options.c_calls;
	options->annotate |= settings->options.annotate;
	options->internal |= settings->options.internal;
	for (const char *at = settings->patterns; *at; at += strlen(at) + 1)
		if (!cw_filter_add((enum cw_python_pattern_list)(*at - 1), at + 1))
			PyErr_Clear();
	cw_tracer.traces_all = settings->calls || getenv(CW_PYTHON_CALLS_VARIABLE);
	cw_tracer.options_version++;
	cw_tracer.scope_version++;
}

bool cw_tracer_attach(void)
{
	if (cw_tracer.api)
		return true;

	const struct cw_python_api *api = dlsym(RTLD_DEFAULT, "cw_python_api");

	if (!api || !api->is_recording())
		return false;
	cw_tracer.api = api;
	cw_tracer.regions = dlsym(RTLD_DEFAULT, "cw_runtime_api");
	cw_tracer.layout = api->introduce((const void *)cw_tracer_attach);
	Py_AtExit(forget_interpreter);
	take_settings(&api->settings()->python);
	cw_imports_watch();
	if (cw_tracer.traces_all)
		connect_hook();
	return true;
}

void cw_python_tracer_start(void)
{
	CW_KEEP_EXCEPTION;

	if (!cw_tracer.api && cw_tracer_attach())
		cw_tracer.is_starting = !cw_tracer.options.internal &&
		                        !cw_int_attribute(PySys_GetObject("flags"), "no_site");
}

void cw_tracer_options_changed(void)
{
	cw_tracer.options_version++;
	if (cw_tracer.is_connected)
		connect_hook();
}

unsigned cw_tracer_profile(bool opens)
{
	if (!cw_tracer.api || (!opens && !cw_calls.nr_profiles))
		return 0;
	if (opens && !cw_tracer.nr_profiles)
		cw_tracer.last_old_thread = PyThreadState_GetID(
			PyInterpreterState_ThreadHead(PyInterpreterState_Get()));
	cw_calls.nr_profiles += opens ? 1 : -1;
	cw_tracer.nr_profiles += opens ? 1 : -1;
	cw_tracer.nr_ignored_calls = 0;
	cw_tracer.scope_version++;
	if (opens && (!cw_tracer.is_connected || cw_tracer.options.c_calls))
		connect_hook();
	return cw_calls.nr_profiles;
}

void cw_tracer_stop(void)
{
	cw_tracer.traces_all = false;
	cw_tracer.scope_version++;
}

void cw_tracer_note_idle(void)
{
	if (++cw_tracer.nr_ignored_calls < PATIENCE_CALLS || cw_tracer.nr_busy_threads ||
	    !cw_tracer.is_connected || cw_code_needs_hook())
		return;

	CW_KEEP_EXCEPTION;

	cw_tracer.is_connected = false;
	hook()->disconnect();
}

const void *cw_view_live_object(struct cw_python_reader *reader, uint64_t address, size_t size)
{
	return (const void *)address;
}

const char *cw_text_of(PyObject *string, struct cw_text *text)
{
	struct cw_python_reader reader = { .layout = cw_tracer.layout,
		                           .view = cw_view_live_object };

	*text->bytes = 0;
	if (string && PyUnicode_Check(string))
		cw_python_text(&reader, (uintptr_t)string, text->bytes);
	return text->bytes;
}

void cw_tracer_say(unsigned verbosity, const char *format, ...)
{
	char line[3 * CW_PYTHON_MAX_TEXT_BYTES];
	va_list arguments;

	if (cw_tracer.options.verbosity < verbosity)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	for (char *at = line; *at; at++)
		if ((uint8_t)*at < ' ' || *at == 0x7f)
			*at = '?';
	dprintf(STDERR_FILENO, "causeway: %s\n", line);
}
