/* What a plan of the kind CW_PLAN_FUNCTIONS holds. */
#pragma once

/*
 * A patched function jumps to a trampoline, which its struct cw_traced_function precedes:
 *
 *	call	*hook(%rip)
 *	jmp	*-16(%rsp)	to what follows, or to a return stub that calls what follows
 *	the displaced instructions, and a jump back
 */
#define CW_TRAMPOLINE_CALL_BYTES 6
#define CW_TRAMPOLINE_JUMP_BYTES 4

/* Its flags. */
#define CW_TRACE_COUNTS_ONLY 1
#define CW_TRACE_NEEDS_TRUE_RETURN 2 /* so its span ends as soon as it has begun */
#define CW_TRACE_HAS_LIMIT 4
#define CW_TRACE_IS_PROBE 8 /* the runtime's own, which measures what a call costs */

#ifndef __ASSEMBLER__
#include "base/compiler.h"

/* The runtime's values. */
enum { CW_TRACE_VALUE_HOOK };

struct cw_traced_function {
	uint32_t address; /* in the module's file */
	uint32_t name;    /* an id such as the runtime gives its own names */
	uint32_t counter; /* if it is ever counted */
	uint32_t flags;
};

static inline bool cw_traced_function_has_counter(const struct cw_traced_function *function)
{
	return function->flags & (CW_TRACE_COUNTS_ONLY | CW_TRACE_HAS_LIMIT);
}

/*
 * The payload, for a module built with -finstrument-functions, is a hash table of those. Its size
 * is a power of two; a search starts here and ends at an address of 0.
 */
static inline uint32_t cw_traced_function_hash(uint32_t address)
{
	return address * 0x9e3779b1u >> 8;
}

/* The key of a fact: the nanoseconds that a traced call costs. */
#define CW_CALL_COST_FACT "traced call cost in ns"
#endif
