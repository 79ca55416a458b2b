/* Python's limited API, and the few exports beyond it that we use. Not every version has each. */
#pragma once

#include <Python.h>
#include <structmember.h>

#include "base/compiler.h"

#define CW_BEYOND_API CW_EXPORT __attribute__((weak))

typedef PyObject *cw_frame_evaluator(PyThreadState *thread, void *frame, int throws);
typedef int cw_profile_function(PyObject *object, void *frame, int event, PyObject *argument);
typedef int cw_audit_hook(const char *event, PyObject *arguments, void *context);

CW_BEYOND_API cw_frame_evaluator *_PyInterpreterState_GetEvalFrameFunc(PyInterpreterState *state);
CW_BEYOND_API void _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState *state,
                                                        cw_frame_evaluator *evaluator);
CW_BEYOND_API PyThreadState *PyInterpreterState_ThreadHead(PyInterpreterState *state);
CW_BEYOND_API void PyEval_SetProfile(cw_profile_function *function, PyObject *object);
CW_BEYOND_API int PySys_AddAuditHook(cw_audit_hook *hook, void *context);
CW_BEYOND_API PyObject *PyVectorcall_Call(PyObject *callable, PyObject *tuple, PyObject *keywords);
CW_BEYOND_API PyObject *PyCell_Get(PyObject *cell);
CW_BEYOND_API extern PyTypeObject PyCell_Type, PyCode_Type;

/* 3.12 renamed these. */
CW_BEYOND_API Py_ssize_t _PyEval_RequestCodeExtraIndex(freefunc release);
CW_BEYOND_API Py_ssize_t PyUnstable_Eval_RequestCodeExtraIndex(freefunc release);
CW_BEYOND_API int _PyCode_SetExtra(PyObject *code, Py_ssize_t index, void *extra);
CW_BEYOND_API int PyUnstable_Code_SetExtra(PyObject *code, Py_ssize_t index, void *extra);

/* Flags of a code object. */
enum {
	CW_CODE_VARARGS = 0x4,
	CW_CODE_VARKEYWORDS = 0x8,
	CW_CODE_GENERATOR = 0x20,
	CW_CODE_COROUTINE = 0x80,
	CW_CODE_ASYNC_GENERATOR = 0x200,
};

/* Releases the reference when the enclosing block ends. */
#define CW_OWNED __attribute__((cleanup(cw_release_reference))) PyObject

static inline void cw_release_reference(PyObject **object)
{
	Py_DecRef(*object);
}

struct cw_kept_exception {
	PyObject *type, *value, *traceback;
};

/* Sets the program's exception aside until the enclosing block ends, and then forgets ours. */
#define CW_KEEP_EXCEPTION                             \
	__attribute__((cleanup(cw_restore_exception), \
	               unused)) struct cw_kept_exception kept_exception = cw_take_exception()

static inline struct cw_kept_exception cw_take_exception(void)
{
	struct cw_kept_exception kept;

	PyErr_Fetch(&kept.type, &kept.value, &kept.traceback);
	return kept;
}

static inline void cw_restore_exception(struct cw_kept_exception *kept)
{
	PyErr_Restore(kept->type, kept->value, kept->traceback);
}

/* NULL, with no exception, if it or the object is missing. */
static inline PyObject *cw_attribute(PyObject *object, const char *name)
{
	PyObject *value = object ? PyObject_GetAttrString(object, name) : NULL;

	if (!value)
		PyErr_Clear();
	return value;
}

static inline int cw_int_attribute(PyObject *object, const char *name)
{
	CW_OWNED *value = cw_attribute(object, name);

	return value ? (int)PyLong_AsLong(value) : 0;
}
