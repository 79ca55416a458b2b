/* Defines interposers. Each is given as its name, parameters and arguments. */
#pragma once

#include "runtime/next_function.h"
#include "sources/causal/pace.h"

/* `kind` may use `result`. What `released` names is let go of for the length of the call. */
#define CW_WRAP_WAIT(type, name, parameters, arguments, passes, first_kind, kind, released, \
                     awaited)                                                               \
	CW_NEXT_FUNCTION(name);                                                             \
	CW_EXPORT type name parameters                                                      \
	{                                                                                   \
		if (passes)                                                                 \
			return CW_NEXT(name) arguments;                                     \
		struct cw_paced_call call = { CW_CALLER };                                  \
		cw_pace_call_begins(&call, first_kind, released);                           \
		type result = CW_NEXT(name) arguments;                                      \
		cw_pace_call_ends(&call, kind, awaited, released);                          \
		return result;                                                              \
	}

uint32_t cw_threads_note_creation(void);
long cw_futex_call(uintptr_t site, long word, long operation, long a, long b, long c, long d);
