#include "sources/python/tracer/imports.h"

#include "sources/python/tracer/torch.h"

static bool awaits_torch;

/* An import is announced before it loads anything, so each look is for what the last one loaded. */
static int on_audit(const char *event, PyObject *arguments, void *unused)
{
	if (strcmp(event, "import") != 0 || !cw_tracer.api)
		return 0;
	if (cw_tracer.loaded_runtime)
		cw_tracer.api->follow_libraries();

	struct cw_text name;

	if (awaits_torch && PyTuple_Size(arguments) > 0 &&
	    !strncmp(cw_text_of(PyTuple_GetItem(arguments, 0), &name), "torch.", strlen("torch.")))
		awaits_torch = !cw_torch_connect();
	return 0;
}

void cw_imports_watch(void)
{
	if (cw_tracer.loaded_runtime)
		cw_tracer.api->follow_libraries();
	awaits_torch =
		cw_tracer.layout && cw_tracer.api->settings()->python.torch && !cw_torch_connect();
	if ((awaits_torch || cw_tracer.loaded_runtime) && PySys_AddAuditHook(on_audit, NULL))
		PyErr_Clear();
}
