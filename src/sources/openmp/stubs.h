/* Function pointers that carry data: a stub notes its call for the thread, and jumps on. */
#pragma once

#define CW_OMP_NR_STUBS 2048
#define CW_OMP_STUB_BYTES 16
#define CW_OMP_BINDING_BYTES 40

#ifndef __ASSEMBLER__
#include "runtime/runtime.h"

struct cw_omp_binding {
	void *_Atomic target; /* gets the call, with its arguments and stack untouched */
	void *real;           /* what the caller meant */
	int (*thread_number)(void), (*team_size)(void);
	uint32_t site;
	/* GCC passes a construct's body as the first argument, and clang as the third. */
	enum { CW_OMP_NO_BODY, CW_OMP_GCC_BODY, CW_OMP_CLANG_BODY } body;
};

struct cw_omp_call {
	const struct cw_omp_binding *binding;
	const void *return_address, *first_argument, *third_argument;
};

/* The thread's latest call of a stub. */
extern CW_THREAD_LOCAL struct cw_omp_call cw_omp_call __attribute__((visibility("hidden")));

/* Equal bindings share one. NULL if none is left. */
void *cw_omp_stub(const struct cw_omp_binding *binding);
#endif
