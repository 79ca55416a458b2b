/* Up to 3.11: the frame evaluator of PEP 523, which leaves sys.setprofile() to the program. */
#include "sources/python/tracer/c_calls.h"
#include "sources/python/tracer/calls.h"
#include "sources/python/tracer/deep_stack.h"

#define RESUMABLE (CW_CODE_GENERATOR | CW_CODE_COROUTINE | CW_CODE_ASYNC_GENERATOR)

struct evaluation {
	PyThreadState *thread;
	void *frame;
	int throws;
	PyObject *result;
};

static cw_frame_evaluator *next_evaluator;
/* Stays true if another evaluator has come in above ours, and so still calls it. */
static bool is_in_chain;

static int on_profile_event(PyObject *unused, void *frame, int event, PyObject *callable)
{
	enum { C_CALL = 4, C_EXCEPTION, C_RETURN };

	if (event == C_CALL)
		cw_c_call_enter(callable);
	else if (event == C_EXCEPTION || event == C_RETURN)
		cw_c_call_leave(callable);
	else if (!cw_calls.depth && !(cw_tracer.options.c_calls && cw_calls_are_wanted()))
		PyEval_SetProfile(NULL, NULL);
	return 0;
}

/* Only the thread's one profile function hears of C calls. The program's own comes first. */
static void hear_of_c_calls(PyThreadState *thread)
{
	uint64_t profiler = cw_python_word(thread, cw_tracer.layout->thread.profiler);
	static bool has_told;

	if (profiler == (uintptr_t)on_profile_event || !cw_calls_are_wanted())
		return;

	CW_KEEP_EXCEPTION;

	if (!profiler) {
		/* Audit hooks hear of this, and may be written in Python. */
		cw_calls_pause(true);
		PyEval_SetProfile(on_profile_event, NULL);
		cw_calls_pause(false);
	} else if (!has_told) {
		has_told = true;
		cw_tracer.api->problem(
			true, "calls of C functions were not traced while the program's own "
			      "profiler ran. Python 3.12 lets both run");
	}
}

/* 3.11 runs a frame just to make a generator of it. No profiler counts that as a call. */
static bool only_makes_generator(PyObject *code, const struct cw_code *known, const uint8_t *frame)
{
	if (cw_tracer.layout->minor < 11 ||
	    frame[cw_tracer.layout->frame.owner] == CW_PYTHON_OWNED_BY_GENERATOR)
		return false;
	if ((!known || !known->file) && cw_calls_are_wanted())
		known = cw_code_judged(code);
	return known && known->flags & RESUMABLE;
}

static PyObject *evaluate(PyThreadState *thread, void *frame, int throws);

static void evaluate_there(void *context, void *unused)
{
	struct evaluation *job = context;

	job->result = evaluate(job->thread, job->frame, job->throws);
}

static CW_COLD PyObject *evaluate_deep(PyThreadState *thread, void *frame, int throws)
{
	struct evaluation job = { thread, frame, throws };

	if (!cw_deep_stack_call(evaluate_there, &job))
		return PyErr_NoMemory();
	return job.result;
}

static PyObject *evaluate(PyThreadState *thread, void *frame, int throws)
{
	if (cw_unlikely(cw_deep_stack_is_near()))
		return evaluate_deep(thread, frame, throws);

	PyObject *code = (PyObject *)cw_python_word(frame, cw_tracer.layout->frame.code);
	const struct cw_code *known = cw_code_find(code);

	if (cw_unlikely(!known || !known->file || known->flags & RESUMABLE) &&
	    only_makes_generator(code, known, frame))
		return next_evaluator(thread, frame, throws);
	if (cw_unlikely(cw_tracer.options.c_calls))
		hear_of_c_calls(thread);
	cw_call_enter(code, known, frame);

	PyObject *result = next_evaluator(thread, frame, throws);

	cw_call_leave(code);
	return result;
}

static bool connect_hook(void)
{
	PyInterpreterState *interpreter = PyInterpreterState_Get();

	if (!is_in_chain) {
		next_evaluator = _PyInterpreterState_GetEvalFrameFunc(interpreter);
		_PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
	}
	is_in_chain = true;
	if (cw_tracer.options.c_calls)
		hear_of_c_calls(PyThreadState_Get());
	return true;
}

static void disconnect_hook(void)
{
	PyInterpreterState *interpreter = PyInterpreterState_Get();

	is_in_chain = _PyInterpreterState_GetEvalFrameFunc(interpreter) != evaluate;
	if (!is_in_chain)
		_PyInterpreterState_SetEvalFrameFunc(interpreter, next_evaluator);
}

static void forget(void)
{
	is_in_chain = false;
}

const struct cw_hook cw_evaluation_hook = { connect_hook, disconnect_hook, forget };
