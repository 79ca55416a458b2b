#include "sources/python/tracer/deep_stack.h"

#include <pthread.h>
#include <sys/mman.h>

/* Its lower half is as much as a thread usually has, for C code that recurses. */
#define SEGMENT_BYTES (16u << 20)

CW_THREAD_LOCAL struct cw_stack_reserve cw_stack_reserve = { 0, UINT64_MAX };

/* For a loop that crosses the boundary again and again. */
static uint8_t *spare;

static void find_own_stack(void)
{
	pthread_attr_t attributes;
	void *start = NULL;
	size_t bytes = 0;

	if (!pthread_getattr_np(pthread_self(), &attributes)) {
		pthread_attr_getstack(&attributes, &start, &bytes);
		pthread_attr_destroy(&attributes);
	}
	cw_stack_reserve = (struct cw_stack_reserve){ (uintptr_t)start, bytes / 2 };
}

static uint8_t *take_segment(void)
{
	uint8_t *segment = spare;

	spare = NULL;
	if (segment)
		return segment;
	segment = mmap(NULL, SEGMENT_BYTES, PROT_READ | PROT_WRITE,
	               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	if (segment == MAP_FAILED)
		return NULL;
	mprotect(segment, CW_PAGE_BYTES, PROT_NONE);
	return segment;
}

bool cw_deep_stack_call(void (*function)(void *, void *), void *context)
{
	if (cw_stack_reserve.bytes == UINT64_MAX) {
		find_own_stack();
		function(context, NULL);
		return true;
	}

	struct cw_stack_reserve outer = cw_stack_reserve;
	uint8_t *segment = take_segment();

	if (!segment)
		return false;
	cw_stack_reserve = (struct cw_stack_reserve){ (uintptr_t)segment, SEGMENT_BYTES / 2 };
	cw_tracer.api->call_on_stack(context, NULL, function, segment + SEGMENT_BYTES);
	cw_stack_reserve = outer;
	if (spare)
		munmap(spare, SEGMENT_BYTES);
	spare = segment;
	return true;
}
