/* Between the patched code and C. */
#pragma once

#include "format/traced_function.h"

/* The top of the stack as a trampoline calls its hook. The first two are the hook's to set. */
struct cw_entry_frame {
	uint64_t body;        /* what a return stub calls */
	uint64_t destination; /* where the trampoline jumps */
	uint64_t in_trampoline;
	uint64_t return_address; /* the function's. Its place is called the slot. */
};

/* Both keep every register and flag: a caller may know that its callee changes none. */
void cw_traced_entry(void);
void cw_traced_return(void);
/* What they call. A slot tells the calls that are open apart. */
void cw_trace_call(struct cw_entry_frame *frame);
void cw_trace_return(uint64_t slot);

/* An empty function with a trampoline. */
void cw_traced_probe(void);

/* Call once before the next. */
void cw_vectors_measure(void);
/* Calls task(context) with the vector registers saved. */
void cw_call_keeping_vectors(void (*task)(void *), void *context);
