/* Walks a stack of this process. Signal-safe: no lock, no allocation, every read checked. */
#pragma once

#include "format/vocabulary.h"
#include "unwind/cfi.h"

enum cw_tables_found {
	CW_TABLES_FOUND,
	CW_TABLES_NONE,      /* code that has none */
	CW_TABLES_ROOT,      /* code that starts a stack without saying so */
	CW_TABLES_NO_MODULE, /* for now, so the answer is not cached */
};

struct cw_walk_frame {
	uint64_t pc, sp;
};

/* One for each thread. Set the first four fields and zero the rest. */
struct cw_walker {
	enum cw_tables_found (*find_tables)(uint64_t pc, struct cw_eh_frame *tables);
	/* The thread's own stack. Above a stack pointer in there, reads need no system call. */
	uint64_t stack_low, stack_high;
	/* NULL, or where to store each frame's stack pointer. A marker gets where its gap starts.
	 */
	uint64_t *stack_pointers;

	/* The root of the last very deep stack, which spares walking to it again. */
	struct cw_walk_frame root[CW_STACK_ROOT_FRAMES];
	bool has_root;
	uint64_t deep_walks_to_skip;
};

/*
 * Stores up to CW_MAX_STACK_FRAMES - 1 addresses, leaf first, and returns their number.
 * CW_MARKER_ELIDED stands for a deep stack's middle, CW_MARKER_TRUNCATED for a root not reached.
 */
size_t cw_walk(struct cw_walker *walker, const struct cw_registers *start, uint64_t *frames);
/* Call after code is unloaded. */
void cw_walk_forget_rules(void);
