/*
 * Reads a thread's Python frames out of CPython's own structures, and weaves them into its native
 * stack. Signal-safe. The thread may be half way through a call, so every read is checked.
 */
#pragma once

#include "format/records.h"
#include "unwind/python_layout.h"

/* A deeper stack keeps this many Python frames from each end. */
#define CW_PYTHON_LEAF_FRAMES 640u
#define CW_PYTHON_ROOT_FRAMES 128u
#define CW_PYTHON_MAX_TEXT_BYTES 1024u

/* An instruction of a live code object. */
struct cw_python_site {
	uint64_t code, name, file, lines; /* addresses */
	int64_t offset;                   /* in bytes; negative before the first instruction */
	int32_t first_line;
};

/* Put first in the user's own struct: the process may be this one or another. */
struct cw_python_reader {
	const struct cw_python_interpreter *interpreter;
	const struct cw_python_layout *layout;
	/* Those bytes, until the next call; or NULL if they cannot be read. */
	const void *(*view)(struct cw_python_reader *reader, uint64_t address, size_t size);
	/* What stands for the site in a stack. */
	uint64_t (*frame_of)(struct cw_python_reader *reader, const struct cw_python_site *site);
	/*
	 * Set while the innermost frames are read. A call half made may have a stale link there, to
	 * a part of Python's stack that has only just been unmapped.
	 */
	bool is_wary;
};

/* One for each thread, at first all zeroes. Spares walking a very deep stack to its root again. */
struct cw_python_root {
	uint64_t frame, code;
	uint64_t walks_to_skip;
};

/* Leaf first. CW_MARKER_ELIDED and CW_MARKER_TRUNCATED may be among them. */
struct cw_python_stack {
	size_t count;
	uint64_t frames[CW_PYTHON_LEAF_FRAMES + CW_PYTHON_ROOT_FRAMES + 2];
	/* For each, an address in the native frame that runs it; or 0. */
	uint64_t anchors[CW_PYTHON_LEAF_FRAMES + CW_PYTHON_ROOT_FRAMES + 2];
	uint64_t woven[2 * CW_MAX_STACK_FRAMES];
};

/* `thread` is the address of a PyThreadState. */
void cw_python_walk(struct cw_python_reader *reader, uint64_t thread, struct cw_python_root *root,
                    struct cw_python_stack *stack);
/* False if the thread runs no Python code. */
bool cw_python_innermost(struct cw_python_reader *reader, uint64_t thread,
                         struct cw_python_site *site);

/*
 * Both change `frames`, which are addresses and markers as cw_walk() gives them, and return their
 * new number. The first is for the thread's own Python frames, the second for those of another
 * thread that it works for.
 */
size_t cw_python_weave(const struct cw_python_interpreter *interpreter,
                       struct cw_python_stack *stack, const uint64_t *stack_pointers,
                       uint64_t *frames, size_t count);
size_t cw_python_put_beneath(struct cw_python_stack *stack, uint64_t *frames, size_t count);

uint32_t cw_python_line(struct cw_python_reader *reader, const struct cw_python_site *site);
/* Stores a string's first CW_PYTHON_MAX_TEXT_BYTES or fewer as UTF-8, and a NUL. Returns that. */
char *cw_python_text(struct cw_python_reader *reader, uint64_t string, char *out);
