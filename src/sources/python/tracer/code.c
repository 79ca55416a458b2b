#include "sources/python/tracer/code.h"

#include "sources/python/tracer/labels.h"

Py_ssize_t cw_code_index = -1;

static void release(void *extra)
{
	struct cw_code *known = extra;

	if (known) {
		free(known->qualified_name);
		free(known->file);
	}
	free(known);
}

bool cw_code_setup(void)
{
	if (cw_code_index < 0)
		cw_code_index = cw_tracer.layout->minor < 12
		                        ? _PyEval_RequestCodeExtraIndex(release)
		                        : PyUnstable_Eval_RequestCodeExtraIndex(release);
	return cw_code_index >= 0;
}

void cw_code_forget(void)
{
	cw_code_index = -1;
}

static struct cw_code *find_or_add(PyObject *code)
{
	struct cw_code *known = cw_code_find(code);

	if (known || !(known = calloc(1, sizeof(*known))))
		return known;
	if (!(cw_tracer.layout->minor < 12 ? _PyCode_SetExtra
	                                   : PyUnstable_Code_SetExtra)(code, cw_code_index, known))
		return known;
	free(known);
	return NULL;
}

bool cw_code_needs_hook(void)
{
	return cw_tracer.layout->minor < 11;
}

/* A function is made by loading its code, then its qualified name, as constants. */
static void name_inner_code(PyObject *code)
{
	enum { LOAD_CONST = 100, MAKE_FUNCTION = 132, EXTENDED_ARG = 144 };
	CW_OWNED *bytes = cw_attribute(code, "co_code");
	CW_OWNED *constants = cw_attribute(code, "co_consts");
	const uint8_t *at = bytes && constants ? (const uint8_t *)PyBytes_AsString(bytes) : NULL;
	PyObject *loaded[2] = { 0 };
	size_t argument = 0;

	for (Py_ssize_t left = at ? PyBytes_Size(bytes) : 0; left >= 2; left -= 2, at += 2) {
		argument = argument << 8 | at[1];
		if (*at == LOAD_CONST && argument < (size_t)PyTuple_Size(constants)) {
			loaded[0] = loaded[1];
			loaded[1] = PyTuple_GetItem(constants, (Py_ssize_t)argument);
		} else if (*at == MAKE_FUNCTION && loaded[0]) {
			cw_code_learn_names(loaded[0], loaded[1]);
		}
		if (*at != EXTENDED_ARG)
			argument = 0;
	}
}

void cw_code_learn_names(PyObject *code, PyObject *qualified_name)
{
	if (Py_TYPE(code) != &PyCode_Type)
		return;

	CW_KEEP_EXCEPTION;
	bool is_new = !cw_code_find(code);
	struct cw_code *known = find_or_add(code);

	if (known && !known->qualified_name && qualified_name && PyUnicode_Check(qualified_name))
		known->qualified_name = strdup(cw_text_of(qualified_name, &(struct cw_text){ 0 }));
	if (known && is_new)
		name_inner_code(code);
}

static bool describe(PyObject *code, struct cw_code *known)
{
	const struct cw_python_layout *layout = cw_tracer.layout;
	struct cw_text text;

	known->flags = cw_int_attribute(code, "co_flags");
	known->first_line = cw_python_int(code, layout->code.first_line);
	known->nr_arguments = cw_int_attribute(code, "co_argcount");
	known->nr_locals = cw_int_attribute(code, "co_nlocals");
	known->stack_size = cw_int_attribute(code, "co_stacksize");
	if (!known->qualified_name)
		known->qualified_name = strdup(
			cw_text_of((PyObject *)cw_python_word(code, layout->code.name), &text));
	if (known->qualified_name)
		known->file = strdup(
			cw_text_of((PyObject *)cw_python_word(code, layout->code.file), &text));
	return known->file;
}

static CW_COLD const struct cw_code *judge(PyObject *code)
{
	CW_KEEP_EXCEPTION;
	const struct cw_python_call_options *options = &cw_tracer.options;

	if (cw_code_needs_hook())
		cw_code_learn_names(code, NULL);

	struct cw_code *known = find_or_add(code);

	if (!known || (!known->file && !describe(code, known)))
		return NULL;

	const char *last_dot = strrchr(known->qualified_name, '.');

	known->version = cw_tracer.options_version;
	known->verdict =
		cw_filter_judge(last_dot ? last_dot + 1 : known->qualified_name, known->file);
	known->name =
		known->verdict == CW_VERDICT_TRACE && !(options->label & CW_PYTHON_LABEL_ARGUMENTS)
			? cw_label(code, known, NULL)
			: 0;
	known->plain_version =
		known->name && !options->annotate && !(known->flags & CW_CODE_COROUTINE)
			? known->version
			: 0;
	return known;
}

const struct cw_code *cw_code_judged(PyObject *code)
{
	const struct cw_code *known = cw_code_find(code);

	return known && known->version == cw_tracer.options_version ? known : judge(code);
}
