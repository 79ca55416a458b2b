#include "sources/python/tracer/labels.h"

#define MAX_STRING_CHARACTERS 32

struct label {
	size_t length;
	char text[4 * CW_PYTHON_MAX_TEXT_BYTES];
};

CW_PRINTF(2, 3) static void append(struct label *label, const char *format, ...)
{
	size_t room = sizeof(label->text) - label->length;
	va_list arguments;

	va_start(arguments, format);
	int length = vsnprintf(label->text + label->length, room, format, arguments);
	va_end(arguments);
	label->length += CW_MIN((size_t)CW_MAX(length, 0), room - 1);
}

static bool is_small_integer(PyObject *value)
{
	int overflows = 1;

	if (PyLong_CheckExact(value))
		PyLong_AsLongLongAndOverflow(value, &overflows);
	return !overflows;
}

/* Anything else's repr() could be slow, or have effects. */
static void append_value(struct label *label, PyObject *value)
{
	bool is_text = PyUnicode_CheckExact(value);
	CW_OWNED *start = is_text ? PyUnicode_Substring(value, 0, MAX_STRING_CHARACTERS) : NULL;
	bool is_plain = value == Py_None || PyBool_Check(value) || PyFloat_CheckExact(value) ||
	                is_small_integer(value);
	CW_OWNED *shown = start ? PyObject_Repr(start) : is_plain ? PyObject_Repr(value) : NULL;
	struct cw_text text;

	if (shown)
		append(label, "%s%s", cw_text_of(shown, &text),
		       is_text && PyUnicode_GetLength(value) > MAX_STRING_CHARACTERS ? "..." : "");
	else
		append(label, "<%s>",
		       (const char *)cw_python_word(Py_TYPE(value), CW_PYTHON_TYPE_NAME));
}

/* A new reference, or NULL. An argument that a closure uses is in a cell. */
static PyObject *argument_value(PyObject *code, const struct cw_code *known, const void *frame,
                                Py_ssize_t index, PyObject *name)
{
	PyObject *const *locals =
		(const void *)((const char *)frame + cw_tracer.layout->frame.locals);
	PyObject *value = locals[index];

	if (!value && cw_tracer.layout->minor < 11) {
		CW_OWNED *cells = cw_attribute(code, "co_cellvars");

		index = cells ? PySequence_Index(cells, name) : -1;
		value = index < 0 ? NULL : locals[known->nr_locals + index];
		PyErr_Clear();
	}
	if (value && Py_TYPE(value) == &PyCell_Type)
		return PyCell_Get(value);
	Py_IncRef(value);
	return value;
}

static void append_arguments(struct label *label, PyObject *code, const struct cw_code *known,
                             const void *frame)
{
	CW_KEEP_EXCEPTION;
	CW_OWNED *names = cw_attribute(code, "co_varnames");
	Py_ssize_t count = known->nr_arguments + cw_int_attribute(code, "co_kwonlyargcount") +
	                   !!(known->flags & CW_CODE_VARARGS) +
	                   !!(known->flags & CW_CODE_VARKEYWORDS);
	const char *separator = "";
	struct cw_text text;

	append(label, "(");
	for (Py_ssize_t i = 0; names && i < count && i < PyTuple_Size(names); i++) {
		PyObject *name = PyTuple_GetItem(names, i);
		CW_OWNED *value = argument_value(code, known, frame, i, name);

		if (value) {
			append(label, "%s%s=", separator, cw_text_of(name, &text));
			append_value(label, value);
			separator = ", ";
		}
	}
	append(label, ")");
}

uint32_t cw_label(PyObject *code, const struct cw_code *known, const void *frame)
{
	uint32_t parts = cw_tracer.options.label;
	bool has_file = parts & (CW_PYTHON_LABEL_FILE | CW_PYTHON_LABEL_PATH);
	const char *slash = parts & CW_PYTHON_LABEL_PATH ? NULL : strrchr(known->file, '/');
	const char *dot = parts & CW_PYTHON_LABEL_BARE ? strrchr(known->qualified_name, '.') : NULL;
	struct label label;

	label.length = 0;
	append(&label, "%s%s", has_file ? "[" : "", dot ? dot + 1 : known->qualified_name);
	if (frame)
		append_arguments(&label, code, known, frame);
	if (has_file)
		append(&label, "][%s", slash ? slash + 1 : known->file);
	if (parts & CW_PYTHON_LABEL_LINE)
		append(&label, ":%d", known->first_line);
	if (has_file)
		append(&label, "]");
	return cw_tracer.api->call_name(label.text);
}

void cw_annotate(const struct cw_code *known, const void *frame)
{
	const struct cw_python_layout *layout = cw_tracer.layout;
	struct cw_python_reader reader = { .layout = layout, .view = cw_view_live_object };
	const void *code = (const void *)cw_python_word(frame, layout->frame.code);
	struct cw_python_site site = { .lines = cw_python_word(code, layout->code.lines),
		                       .offset = CW_MAX(cw_python_last_instruction(layout, frame),
		                                        -1),
		                       .first_line = known->first_line };
	const struct cw_annotation list[] = {
		cw_text("file", known->file),
		cw_integer("line", cw_python_line(&reader, &site)),
		cw_integer("lasti", site.offset),
		cw_integer("argcount", known->nr_arguments),
		cw_integer("nlocals", known->nr_locals),
		cw_integer("stacksize", known->stack_size),
	};

	cw_tracer.api->call_annotate(list, CW_COUNT(list));
}
