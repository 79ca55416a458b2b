/* From 3.12: sys.monitoring, which leaves calls inlined and works beside any other tool. */
#include "sources/python/tracer/c_calls.h"
#include "sources/python/tracer/calls.h"

/* Missing from the limited API of 3.9. */
#define HAS_VECTORCALL (1ul << 11)

typedef PyObject *handler(PyObject *self, PyObject *const *arguments, size_t count,
                          PyObject *keywords);

/* Cheaper to call than a built-in function, and safe from the limit on recursion. */
struct callback {
	PyObject base;
	handler *call;
};

/* The two that are set aside for no kind of tool. */
static const int tool_ids[] = { 4, 3 };
static int tool;

/* register_callback() hands these to whoever asks, so a call may not be Python's own. */
CW_INLINE bool has_arguments(size_t count, size_t least)
{
	return count << 1 >= least << 1;
}

/* None is immortal in these versions. */
static PyObject *on_enter(PyObject *self, PyObject *const *arguments, size_t count,
                          PyObject *keywords)
{
	if (cw_likely(has_arguments(count, 1) && Py_TYPE(arguments[0]) == &PyCode_Type))
		cw_call_enter(arguments[0], cw_code_find(arguments[0]), NULL);
	return Py_None;
}

static PyObject *on_leave(PyObject *self, PyObject *const *arguments, size_t count,
                          PyObject *keywords)
{
	if (cw_likely(has_arguments(count, 1)))
		cw_call_leave(arguments[0]);
	return Py_None;
}

static PyObject *on_c_enter(PyObject *self, PyObject *const *arguments, size_t count,
                            PyObject *keywords)
{
	if (has_arguments(count, 3))
		cw_c_call_enter(arguments[2]);
	return Py_None;
}

static PyObject *on_c_leave(PyObject *self, PyObject *const *arguments, size_t count,
                            PyObject *keywords)
{
	if (has_arguments(count, 3))
		cw_c_call_leave(arguments[2]);
	return Py_None;
}

static const struct {
	const char *name;
	handler *call;
	bool is_of_c;
} events[] = {
	{ "PY_START", on_enter },        { "PY_RESUME", on_enter },
	{ "PY_THROW", on_enter },        { "PY_RETURN", on_leave },
	{ "PY_YIELD", on_leave },        { "PY_UNWIND", on_leave },
	{ "CALL", on_c_enter, true },    { "C_RETURN", on_c_leave, true },
	{ "C_RAISE", on_c_leave, true },
};

static bool ask(const char *method, PyObject *arguments)
{
	CW_OWNED *owned = arguments;
	CW_OWNED *function = cw_attribute(PySys_GetObject("monitoring"), method);
	CW_OWNED *result = function && owned ? PyObject_CallObject(function, owned) : NULL;

	PyErr_Clear();
	return result;
}

static int bit_of(size_t event)
{
	CW_OWNED *bits = cw_attribute(PySys_GetObject("monitoring"), "events");

	return cw_int_attribute(bits, events[event].name);
}

static bool register_callbacks(void)
{
	static PyMemberDef members[] = { { "__vectorcalloffset__", T_PYSSIZET,
		                           offsetof(struct callback, call), READONLY },
		                         { 0 } };
	PyType_Slot slots[] = { { Py_tp_members, members },
		                { Py_tp_call, (void *)PyVectorcall_Call },
		                { 0 } };
	PyType_Spec spec = { "causeway.Callback", sizeof(struct callback), 0,
		             Py_TPFLAGS_DEFAULT | HAS_VECTORCALL, slots };
	CW_OWNED *type = PyType_FromSpec(&spec);

	for (size_t i = 0; type && i < CW_COUNT(events); i++) {
		struct callback *callback = (void *)PyType_GenericAlloc((PyTypeObject *)type, 0);

		if (!callback)
			return false;
		callback->call = events[i].call;
		if (!ask("register_callback", Py_BuildValue("iiN", tool, bit_of(i), callback)))
			return false;
	}
	return type;
}

static bool claim_tool(void)
{
	for (size_t i = 0; i < CW_COUNT(tool_ids); i++)
		if (ask("use_tool_id", Py_BuildValue("is", tool = tool_ids[i], "causeway")))
			return register_callbacks();
	return false;
}

static bool connect_hook(void)
{
	int wanted = 0;

	for (size_t i = 0; i < CW_COUNT(events); i++)
		wanted |= !events[i].is_of_c || cw_tracer.options.c_calls ? bit_of(i) : 0;
	return (cw_tracer.is_connected || claim_tool()) &&
	       ask("set_events", Py_BuildValue("ii", tool, wanted));
}

static void disconnect_hook(void)
{
	ask("set_events", Py_BuildValue("ii", tool, 0));
	ask("free_tool_id", Py_BuildValue("(i)", tool));
}

const struct cw_hook cw_monitoring_hook = { connect_hook, disconnect_hook };
