#include "sources/python/tracer/c_calls.h"

#include "base/hash.h"
#include "sources/python/tracer/calls.h"

#define NR_SLOTS 4096u

/* A definition may be freed, and another made in its place, so its fields are kept too. */
struct c_function {
	const PyMethodDef *definition;
	const void *code, *bare_name;
	uint32_t version, name;
	enum cw_verdict verdict;
};

static struct c_function functions[NR_SLOTS];

static const PyMethodDef *definition_of(PyObject *callable)
{
	if (Py_TYPE(callable) == &PyMethodDescr_Type)
		return (const void *)cw_python_word(callable, CW_PYTHON_METHOD_DEFINITION);
	if (PyCFunction_Check(callable))
		return (const void *)cw_python_word(callable, CW_PYTHON_FUNCTION_DEFINITION);
	return NULL;
}

static const char *name_of_type(const void *type)
{
	return (const char *)cw_python_word(type, CW_PYTHON_TYPE_NAME);
}

/* The type that a bound method is defined in, which need not be its object's own. */
static const char *find_definer(PyObject *self, const PyMethodDef *definition)
{
	for (PyTypeObject *type = Py_TYPE(self); type;
	     type = (void *)cw_python_word(type, CW_PYTHON_TYPE_BASE))
		for (const PyMethodDef *method =
		             (void *)cw_python_word(type, CW_PYTHON_TYPE_METHODS);
		     method && method->ml_name; method++)
			if (method == definition)
				return name_of_type(type);
	return PyType_Check(self) ? name_of_type(self) : NULL;
}

/* The name of its type or module; "" for the built-in functions. */
static const char *find_owner(PyObject *callable, const PyMethodDef *definition,
                              struct cw_text *text)
{
	if (Py_TYPE(callable) == &PyMethodDescr_Type) {
		CW_OWNED *type = cw_attribute(callable, "__objclass__");

		return type ? name_of_type(type) : "";
	}

	PyObject *self = PyCFunction_GetSelf(callable);
	const char *owner = self ? find_definer(self, definition) : NULL;
	CW_OWNED *module = owner ? NULL : cw_attribute(callable, "__module__");

	if (!owner)
		owner = cw_text_of(module, text);
	return strcmp(owner, "builtins") ? owner : "";
}

static CW_COLD struct c_function judge(PyObject *callable, const PyMethodDef *definition)
{
	CW_KEEP_EXCEPTION;
	struct c_function function = { definition, (const void *)definition->ml_meth,
		                       definition->ml_name, cw_tracer.options_version,
		                       .verdict = CW_VERDICT_SKIP };
	char label[2 * CW_PYTHON_MAX_TEXT_BYTES];
	struct cw_text text;
	const char *owner = find_owner(callable, definition, &text);

	if (cw_tracer.options.internal || strcmp(owner, "causeway._native") != 0)
		function.verdict =
			cw_filter_judge(definition->ml_name, *owner ? owner : "builtins");
	snprintf(label, sizeof(label), "%s%s%s", owner, *owner ? "." : "", definition->ml_name);
	if (function.verdict == CW_VERDICT_TRACE)
		function.name = cw_tracer.api->call_name(label);
	return function;
}

void cw_c_call_enter(PyObject *callable)
{
	const PyMethodDef *definition = definition_of(callable);
	struct c_function *known = &functions[cw_hash_u64((uintptr_t)definition) % NR_SLOTS];

	if (!definition)
		return;
	if (!cw_calls_are_wanted()) {
		if (cw_calls.depth)
			cw_call_enter_c(definition, CW_VERDICT_SKIP, 0);
		return;
	}
	if (known->definition != definition || known->code != (const void *)definition->ml_meth ||
	    known->bare_name != definition->ml_name || known->version != cw_tracer.options_version)
		*known = judge(callable, definition);
	cw_call_enter_c(definition, known->verdict, known->name);
}

void cw_c_call_leave(PyObject *callable)
{
	const PyMethodDef *definition = definition_of(callable);

	if (definition)
		cw_call_leave_c(definition);
}
