#include "base/heap.h"

void cw_heap_fix(struct cw_heap_entry *heap, size_t count, size_t index, cw_heap_less less,
                 void *context)
{
	struct cw_heap_entry moving = heap[index];

	for (; index && less(&moving, &heap[(index - 1) / 2], context); index = (index - 1) / 2)
		heap[index] = heap[(index - 1) / 2];
	for (size_t child; (child = 2 * index + 1) < count; index = child) {
		child += child + 1 < count && less(&heap[child + 1], &heap[child], context);
		if (!less(&heap[child], &moving, context))
			break;
		heap[index] = heap[child];
	}
	heap[index] = moving;
}
