/*
 * A patch plan: what the recorder has worked out for one module, and the runtime applies. It is
 * this header, then its parts. It suits any load address, so one serves every process.
 */
#pragma once

#include "base/compiler.h"

enum cw_plan_kind {
	CW_PLAN_NONE,
	CW_PLAN_FUNCTIONS,
	CW_PLAN_COVERAGE,
	CW_NR_PLAN_KINDS,
};

enum cw_fixup_kind {
	/* 32 bits, right if both the module's addresses and the new code began at 0. */
	CW_FIXUP_TO_MODULE,
	/* One of the runtime's values is added to 32 or 64 bits. The plan's kind says what they
	   are. */
	CW_FIXUP_VALUE_32,
	CW_FIXUP_VALUE_64,
};

/* A place in the new code that depends on where things are loaded. */
struct cw_plan_fixup {
	uint32_t at;
	uint16_t kind, value;
};

#define CW_MAX_EDIT_BYTES 7u

/* A change to the module's own code. */
struct cw_plan_edit {
	uint32_t address;
	uint8_t size;
	/* It ends in a 32-bit offset of new code, right if both began at 0. */
	bool leads_to_new_code;
	uint8_t old_bytes[CW_MAX_EDIT_BYTES], new_bytes[CW_MAX_EDIT_BYTES];
};

/* From `at` until the next one, samples in the new code are given to that address of the module. */
struct cw_plan_origin {
	uint32_t at, address;
};

struct cw_plan_part {
	uint32_t offset, bytes; /* from the plan's start; the offset is a multiple of 8 */
};

struct cw_plan {
	struct cw_plan_part code; /* with its unwind tables; mapped within reach of the module */
	struct cw_plan_part fixups, edits, origins;
	struct cw_plan_part payload; /* for the plan's kind to define */
	uint32_t eh_frame_hdr;       /* in the code */
	uint32_t module_start, module_end;
	bool uses_counters;
};

static inline const void *cw_plan_items(const struct cw_plan *plan, struct cw_plan_part part)
{
	return (const uint8_t *)plan + part.offset;
}

#define cw_plan_each(type, item, plan, part)                                    \
	for (const type *item = cw_plan_items(plan, (plan)->part),              \
	                *item##_end = item + (plan)->part.bytes / sizeof(type); \
	     item < item##_end; item++)
