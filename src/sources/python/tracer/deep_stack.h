/*
 * With an evaluator, each Python call takes native stack that it would not take alone. So once
 * half of the thread's stack is used, calls go on in further stacks of our own.
 */
#pragma once

#include "sources/python/tracer/tracer.h"

/* The lower half of the stack that the thread is on. At first it is everywhere. */
extern CW_THREAD_LOCAL struct cw_stack_reserve {
	uint64_t start, bytes;
} cw_stack_reserve __attribute__((visibility("hidden")));

CW_INLINE bool cw_deep_stack_is_near(void)
{
	return cw_cpu_stack_pointer() - cw_stack_reserve.start < cw_stack_reserve.bytes;
}

/* Calls the function where cw_deep_stack_is_near() is false. Fails if memory has run out. */
bool cw_deep_stack_call(void (*function)(void *, void *), void *context);
