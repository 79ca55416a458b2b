/*
 * Where each version of CPython keeps what we read, as offsets in bytes, so that one build serves
 * them all. tests/programs/python_layout.c checks them against the real headers.
 */
#pragma once

#include <string.h>

#include "base/compiler.h"

#define CW_PYTHON_VERSIONS "3.9 to 3.13"

/* The same in every version. */
enum {
	CW_PYTHON_OBJECT_TYPE = 8,
	CW_PYTHON_OBJECT_SIZE = 16,
	CW_PYTHON_TEXT_STATE = 32,
	CW_PYTHON_BYTES_DATA = 32,
	CW_PYTHON_THREAD_NEWER = 0,
	CW_PYTHON_TYPE_NAME = 24,
	CW_PYTHON_TYPE_METHODS = 232,
	CW_PYTHON_TYPE_BASE = 256,
	CW_PYTHON_FUNCTION_DEFINITION = 16, /* of one written in C */
	CW_PYTHON_METHOD_DEFINITION = 40,
};

/* Bits of a string's state. */
enum { CW_PYTHON_TEXT_IS_COMPACT = 1 << 5, CW_PYTHON_TEXT_IS_ASCII = 1 << 6 };

enum { CW_PYTHON_OWNED_BY_GENERATOR = 1, CW_PYTHON_OWNED_BY_C_STACK = 3 };

struct cw_python_layout {
	uint16_t minor;
	/* 3.11 and 3.12 have no `frame` here, but in the C frame. From 3.11 frames are in chunks.
	 */
	struct {
		uint16_t frame, c_frame, id, profiler, chunk;
	} thread;
	/* 3.10 to 3.12: one on the native stack for each run of the evaluation loop. */
	struct {
		uint16_t frame, previous;
	} c_frame;
	/* `instruction` is an index up to 3.10, and then a pointer. `is_entry` is 3.11's. */
	struct {
		uint16_t previous, code, instruction, is_entry, owner, locals;
	} frame;
	/* From 3.11 the name is qualified, and the instructions are part of the object. */
	struct {
		uint16_t name, file, first_line, lines, extra, instructions;
	} code;
	/* Where a compact string's characters begin. */
	struct {
		uint16_t ascii, wide;
	} text;
};

/* NULL for a version that is not supported. */
const struct cw_python_layout *cw_python_layout(unsigned minor);

static inline uint64_t cw_python_word(const void *object, size_t offset)
{
	uint64_t word;

	memcpy(&word, (const uint8_t *)object + offset, sizeof(word));
	return word;
}

static inline int32_t cw_python_int(const void *object, size_t offset)
{
	int32_t value;

	memcpy(&value, (const uint8_t *)object + offset, sizeof(value));
	return value;
}

/* In bytes, as `f_lasti` is; negative before the first instruction. */
static inline int64_t cw_python_last_instruction(const struct cw_python_layout *layout,
                                                 const void *frame)
{
	if (layout->minor <= 10)
		return (int64_t)cw_python_int(frame, layout->frame.instruction) *
		       (layout->minor == 10 ? 2 : 1);
	return (int64_t)(cw_python_word(frame, layout->frame.instruction) -
	                 cw_python_word(frame, layout->frame.code) - layout->code.instructions);
}
