#include "sources/python/tracer/tasks.h"

#include "base/hash.h"

/* From the C module behind asyncio, once the program has imported that. */
static struct asyncio {
	PyObject *running_loop, *current_task, *task_type, *task_name;
} asyncio;

static bool find_asyncio(void)
{
	PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "_asyncio");
	CW_OWNED *tasks = cw_attribute(module, "_current_tasks");

	if (!module)
		return false;
	asyncio.running_loop = cw_attribute(module, "_get_running_loop");
	asyncio.current_task = cw_attribute(module, "current_task");
	if (!asyncio.current_task)
		asyncio.current_task = cw_attribute(tasks, "get");
	asyncio.task_type = cw_attribute(module, "Task");
	asyncio.task_name = cw_attribute(asyncio.task_type, "get_name");
	return asyncio.running_loop && asyncio.current_task && asyncio.task_name;
}

static PyObject *call(PyObject *function, PyObject *argument)
{
	return argument && argument != Py_None
	               ? PyObject_CallFunctionObjArgs(function, argument, NULL)
	               : NULL;
}

bool cw_task_enter(const char *coroutine)
{
	CW_KEEP_EXCEPTION;

	if (!(asyncio.running_loop && asyncio.current_task && asyncio.task_name) && !find_asyncio())
		return false;

	CW_OWNED *loop = PyObject_CallNoArgs(asyncio.running_loop);
	CW_OWNED *task = call(asyncio.current_task, loop);

	if (!task || task == Py_None)
		return false;

	/* Task's own method, since a subclass's would be the program's code. */
	CW_OWNED *name = call(asyncio.task_name, task);
	char label[2 * CW_PYTHON_MAX_TEXT_BYTES + 4];
	struct cw_text text;
	const char *own_name = name ? cw_text_of(name, &text) : "Task";

	stpcpy(stpcpy(stpcpy(label, own_name), ": "), coroutine);
	/* A later task may have the same address, but seldom the same name too. */
	cw_tracer.api->switch_task(
		(cw_hash_bytes(own_name, strlen(own_name)) ^ (uintptr_t)task) | 1, label);
	return true;
}

void cw_task_leave(void)
{
	cw_tracer.api->switch_task(0, "");
}

void cw_task_forget(void)
{
	asyncio = (struct asyncio){ 0 };
}
