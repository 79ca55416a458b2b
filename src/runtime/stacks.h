/* Taking a thread's stack: its native frames, and those of a language that a source adds. */
#pragma once

#include "unwind/python_stack.h"
#include "unwind/walk.h"

enum cw_stack_purpose { CW_STACK_OF_SAMPLE, CW_STACK_OF_LAUNCH };

/* Too large for the program's own stack. For launches it starts as zeroes, and is kept. */
struct cw_stack_scratch {
	uint64_t stack_pointers[CW_MAX_STACK_FRAMES];
	struct cw_python_stack python;
	char text[2 * (CW_PYTHON_MAX_TEXT_BYTES + 1)];
	char thread_name[16];
};

/* Changes the calling thread's frames, and returns their new number. Signal-safe. */
typedef size_t cw_stack_hook(struct cw_stack_scratch *scratch, enum cw_stack_purpose purpose,
                             uint64_t *frames, size_t count);

extern cw_stack_hook *_Atomic cw_stack_add_frames __attribute__((visibility("hidden")));

/* As cw_walk(). */
size_t cw_stack_take(struct cw_walker *walker, const struct cw_registers *start,
                     struct cw_stack_scratch *scratch, enum cw_stack_purpose purpose,
                     uint64_t *frames);
