#include "runtime/stacks.h"

cw_stack_hook *_Atomic cw_stack_add_frames;

size_t cw_stack_take(struct cw_walker *walker, const struct cw_registers *start,
                     struct cw_stack_scratch *scratch, enum cw_stack_purpose purpose,
                     uint64_t *frames)
{
	cw_stack_hook *add_frames = cw_stack_add_frames;

	walker->stack_pointers = add_frames ? scratch->stack_pointers : NULL;

	size_t count = cw_walk(walker, start, frames);

	return add_frames ? add_frames(scratch, purpose, frames, count) : count;
}
