/* Prints the offsets that src/unwind/python_layout.c must have, from one version's own headers. */
#if __has_include(<Python.h>)
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "unwind/python_layout.h"

static int nr_wrong;

static void check(const char *field, size_t ours, size_t theirs)
{
	printf("%s %s: %zu\n", ours == theirs ? "right" : "WRONG", field, theirs);
	nr_wrong += ours != theirs;
}

#define CHECK(field, type, member) check(#field, layout->field, offsetof(type, member))

static void check_frames(const struct cw_python_layout *layout)
{
#if PY_MINOR_VERSION <= 10
	CHECK(thread.frame, PyThreadState, frame);
	CHECK(frame.previous, PyFrameObject, f_back);
	CHECK(frame.code, PyFrameObject, f_code);
	CHECK(frame.instruction, PyFrameObject, f_lasti);
	CHECK(frame.locals, PyFrameObject, f_localsplus);
#else
	CHECK(frame.previous, _PyInterpreterFrame, previous);
	CHECK(thread.chunk, PyThreadState, datastack_chunk);
	CHECK(frame.owner, _PyInterpreterFrame, owner);
	CHECK(frame.locals, _PyInterpreterFrame, localsplus);
	check("generator", CW_PYTHON_OWNED_BY_GENERATOR, FRAME_OWNED_BY_GENERATOR);
#endif
#if PY_MINOR_VERSION == 10
	CHECK(thread.c_frame, PyThreadState, cframe);
	CHECK(c_frame.previous, CFrame, previous);
#elif PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	CHECK(thread.c_frame, PyThreadState, cframe);
	CHECK(c_frame.previous, _PyCFrame, previous);
	CHECK(c_frame.frame, _PyCFrame, current_frame);
	CHECK(frame.code, _PyInterpreterFrame, f_code);
	CHECK(frame.instruction, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION == 13
	CHECK(thread.frame, PyThreadState, current_frame);
	CHECK(frame.code, _PyInterpreterFrame, f_executable);
	CHECK(frame.instruction, _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION == 11
	CHECK(frame.is_entry, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
	check("C stack", CW_PYTHON_OWNED_BY_C_STACK, FRAME_OWNED_BY_CSTACK);
#endif
}

static void check_code(const struct cw_python_layout *layout)
{
	CHECK(code.file, PyCodeObject, co_filename);
	CHECK(code.first_line, PyCodeObject, co_firstlineno);
	CHECK(code.extra, PyCodeObject, co_extra);
#if PY_MINOR_VERSION == 9
	CHECK(code.lines, PyCodeObject, co_lnotab);
#else
	CHECK(code.lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION <= 10
	CHECK(code.name, PyCodeObject, co_name);
#else
	CHECK(code.name, PyCodeObject, co_qualname);
	CHECK(code.instructions, PyCodeObject, co_code_adaptive);
#endif
}

int main(void)
{
	const struct cw_python_layout *layout = cw_python_layout(PY_MINOR_VERSION);

	check_frames(layout);
	check_code(layout);
	CHECK(thread.id, PyThreadState, thread_id);
	CHECK(thread.profiler, PyThreadState, c_profilefunc);
	check("newer thread", CW_PYTHON_THREAD_NEWER, offsetof(PyThreadState, prev));
	check("type", CW_PYTHON_OBJECT_TYPE, offsetof(PyObject, ob_type));
	check("type name", CW_PYTHON_TYPE_NAME, offsetof(PyTypeObject, tp_name));
	check("methods", CW_PYTHON_TYPE_METHODS, offsetof(PyTypeObject, tp_methods));
	check("base", CW_PYTHON_TYPE_BASE, offsetof(PyTypeObject, tp_base));
	check("function", CW_PYTHON_FUNCTION_DEFINITION, offsetof(PyCFunctionObject, m_ml));
	check("method", CW_PYTHON_METHOD_DEFINITION, offsetof(PyMethodDescrObject, d_method));
	check("size", CW_PYTHON_OBJECT_SIZE, offsetof(PyVarObject, ob_size));
	check("length", CW_PYTHON_OBJECT_SIZE, offsetof(PyASCIIObject, length));
	check("state", CW_PYTHON_TEXT_STATE, offsetof(PyASCIIObject, state));
	check("bytes", CW_PYTHON_BYTES_DATA, offsetof(PyBytesObject, ob_sval));
	check("text.ascii", layout->text.ascii, sizeof(PyASCIIObject));
	check("text.wide", layout->text.wide, sizeof(PyCompactUnicodeObject));
	return nr_wrong;
}
#endif
