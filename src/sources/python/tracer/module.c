#include "sources/python/tracer/module.h"

#include <dlfcn.h>

#include "sources/python/tracer/c_calls.h"
#include "sources/python/tracer/calls.h"

#define MAX_ANNOTATIONS 32

static PyObject *none(void)
{
	Py_IncRef(Py_None);
	return Py_None;
}

static PyObject *library_path(PyObject *module, PyObject *unused)
{
	Dl_info self = { 0 };

	dladdr((const void *)library_path, &self);
	return PyUnicode_DecodeFSDefault(self.dli_fname);
}

static PyObject *attach(PyObject *module, PyObject *unused)
{
	return PyBool_FromLong(cw_tracer_attach());
}

static PyObject *load_runtime(PyObject *module, PyObject *arguments)
{
	const char *path;

	if (!PyArg_ParseTuple(arguments, "y", &path))
		return NULL;
	if (!dlopen(path, RTLD_NOW | RTLD_GLOBAL))
		return PyErr_Format(PyExc_RuntimeError, "%s", dlerror());
	cw_tracer.loaded_runtime = true;
	return attach(module, NULL);
}

static PyObject *finish(PyObject *module, PyObject *unused)
{
	cw_tracer_stop();
	if (cw_tracer.api)
		cw_tracer.api->finish();
	return none();
}

static PyObject *note_rank(PyObject *module, PyObject *arguments)
{
	int rank;

	if (!PyArg_ParseTuple(arguments, "i", &rank))
		return NULL;
	if (cw_tracer.api)
		cw_tracer.api->note_rank(rank);
	return none();
}

static PyObject *get_options(PyObject *module, PyObject *unused)
{
	const struct cw_python_call_options *options = &cw_tracer.options;

	return Py_BuildValue("{sKsIsisisi}", "verbosity", (unsigned long long)options->verbosity,
	                     "label", options->label, "c_calls", options->c_calls, "annotate",
	                     options->annotate, "internal", options->internal);
}

static PyObject *set_options(PyObject *module, PyObject *arguments, PyObject *keywords)
{
	static char *names[] = { "verbosity", "label", "c_calls", "annotate", "internal", NULL };
	int verbosity, label, c_calls, annotate, internal;

	if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "iippp", names, &verbosity, &label,
	                                 &c_calls, &annotate, &internal))
		return NULL;
	cw_tracer.options =
		(struct cw_python_call_options){ (uint64_t)CW_MAX(verbosity, 0), (uint32_t)label,
		                                 c_calls, annotate, internal };
	cw_tracer_options_changed();
	return none();
}

static PyObject *patterns(PyObject *module, PyObject *arguments)
{
	PyObject *texts = NULL;
	unsigned list;

	if (!PyArg_ParseTuple(arguments, "I|O!", &list, &PyList_Type, &texts))
		return NULL;
	if (list >= CW_NR_PYTHON_PATTERN_LISTS)
		return PyErr_Format(PyExc_IndexError, "there is no list of patterns %u", list);
	if (texts && !cw_filter_set(list, texts))
		return NULL;
	if (texts)
		cw_tracer_options_changed();
	return cw_filter_get(list);
}

static PyObject *learn_names(PyObject *module, PyObject *arguments)
{
	PyObject *code, *name;

	if (!PyArg_ParseTuple(arguments, "OO", &code, &name))
		return NULL;
	if (cw_tracer.layout && cw_code_needs_hook() && cw_code_setup())
		cw_code_learn_names(code, name);
	return none();
}

static PyObject *profile(PyObject *module, PyObject *opens)
{
	return PyLong_FromUnsignedLong(cw_tracer_profile(opens == Py_True));
}

/* For a script that gives sys.setprofile() a function of ours. */
static PyObject *profile_function(PyObject *module, PyObject *arguments)
{
	PyObject *frame, *argument;
	const char *event;

	if (!PyArg_ParseTuple(arguments, "OsO", &frame, &event, &argument))
		return NULL;

	CW_OWNED *code = PyObject_GetAttrString(frame, "f_code");

	if (!code)
		return NULL;
	/* Our own hook has told of the calls that are wanted anyway. */
	if (!cw_tracer.api || !cw_tracer.layout || Py_TYPE(code) != &PyCode_Type ||
	    !cw_code_setup() || cw_calls_are_wanted())
		return none();
	cw_calls.nr_profiles++;
	if (!strcmp(event, "call"))
		cw_call_enter_slowly(code, NULL);
	else if (!strcmp(event, "return"))
		cw_call_leave_slowly(code);
	else if (cw_tracer.options.c_calls)
		(strcmp(event, "c_call") ? cw_c_call_leave : cw_c_call_enter)(argument);
	cw_calls.nr_profiles--;
	cw_calls.wanted_version = 0;
	return none();
}

static PyObject *pause_calls(PyObject *module, PyObject *pauses)
{
	return PyLong_FromUnsignedLong(cw_calls_pause(pauses == Py_True));
}

static PyObject *set_paused(PyObject *module, PyObject *paused)
{
	if (cw_tracer.api)
		cw_tracer.regions->set_paused(paused == Py_True);
	return none();
}

static PyObject *set_thread_paused(PyObject *module, PyObject *paused)
{
	if (cw_tracer.api)
		cw_tracer.regions->set_thread_paused(paused == Py_True);
	return none();
}

static bool read_annotation(PyObject *key, PyObject *value, struct cw_annotation *out)
{
	if (!PyArg_Parse(key, "s", &out->key))
		return false;
	out->type = PyLong_Check(value)    ? CW_ANNOTATION_INTEGER
	            : PyFloat_Check(value) ? CW_ANNOTATION_REAL
	                                   : CW_ANNOTATION_TEXT;
	if (out->type == CW_ANNOTATION_INTEGER)
		return PyArg_Parse(value, "L", &out->value.integer);
	if (out->type == CW_ANNOTATION_REAL)
		return PyArg_Parse(value, "d", &out->value.real);
	return PyArg_Parse(value, "s", &out->value.text);
}

/* Returns the range, or 0 for a region that nests. */
static PyObject *begin_region(PyObject *module, PyObject *arguments)
{
	struct cw_annotation list[MAX_ANNOTATIONS];
	PyObject *annotations, *key, *value;
	Py_ssize_t position = 0;
	const char *name;
	size_t count = 0;
	int nests;

	if (!PyArg_ParseTuple(arguments, "sO!p", &name, &PyDict_Type, &annotations, &nests))
		return NULL;
	if (PyDict_Size(annotations) > MAX_ANNOTATIONS)
		return PyErr_Format(PyExc_ValueError, "a region may have at most %d annotations",
		                    MAX_ANNOTATIONS);
	while (PyDict_Next(annotations, &position, &key, &value))
		if (!read_annotation(key, value, &list[count++]))
			return NULL;
	if (cw_tracer.api && !nests)
		return PyLong_FromUnsignedLongLong(
			cw_tracer.regions->range_begin(name, list, count));
	if (cw_tracer.api)
		cw_tracer.regions->region_push_with(name, list, count);
	return PyLong_FromLong(0);
}

static PyObject *pop_region(PyObject *module, PyObject *unused)
{
	if (cw_tracer.api)
		cw_tracer.regions->region_pop();
	return none();
}

static PyObject *end_range(PyObject *module, PyObject *arguments)
{
	unsigned long long range;

	if (!PyArg_ParseTuple(arguments, "K", &range))
		return NULL;
	if (cw_tracer.api)
		cw_tracer.regions->range_end(range);
	return none();
}

static PyObject *counter(PyObject *module, PyObject *arguments)
{
	const char *name;
	double value;

	if (!PyArg_ParseTuple(arguments, "sd", &name, &value))
		return NULL;
	if (cw_tracer.api)
		cw_tracer.regions->counter(name, value);
	return none();
}

static PyObject *progress(PyObject *module, PyObject *arguments)
{
	const char *name;

	if (!PyArg_ParseTuple(arguments, "s", &name))
		return NULL;
	if (cw_tracer.api)
		cw_tracer.regions->progress(name);
	return none();
}

static PyObject *latency(PyObject *module, PyObject *arguments)
{
	const char *name;
	int begins;

	if (!PyArg_ParseTuple(arguments, "sp", &name, &begins))
		return NULL;
	if (cw_tracer.api)
		(begins ? cw_tracer.regions->latency_begin : cw_tracer.regions->latency_end)(name);
	return none();
}

PyObject *cw_python_module(void)
{
	static PyMethodDef functions[] = {
		{ "library_path", library_path, METH_NOARGS },
		{ "attach", attach, METH_NOARGS },
		{ "load_runtime", load_runtime, METH_VARARGS },
		{ "finish", finish, METH_NOARGS },
		{ "note_rank", note_rank, METH_VARARGS },
		{ "get_options", get_options, METH_NOARGS },
		{ "set_options", (PyCFunction)(void (*)(void))set_options,
		  METH_VARARGS | METH_KEYWORDS },
		{ "patterns", patterns, METH_VARARGS },
		{ "learn_names", learn_names, METH_VARARGS },
		{ "profile", profile, METH_O },
		{ "profile_function", profile_function, METH_VARARGS },
		{ "pause_calls", pause_calls, METH_O },
		{ "set_paused", set_paused, METH_O },
		{ "set_thread_paused", set_thread_paused, METH_O },
		{ "begin_region", begin_region, METH_VARARGS },
		{ "pop_region", pop_region, METH_NOARGS },
		{ "end_range", end_range, METH_VARARGS },
		{ "counter", counter, METH_VARARGS },
		{ "progress", progress, METH_VARARGS },
		{ "latency", latency, METH_VARARGS },
		{ 0 },
	};
	static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "causeway._native", .m_size = -1,
		                          .m_methods = functions };

	return PyModule_Create(&definition);
}
