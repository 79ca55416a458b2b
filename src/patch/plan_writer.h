/* Builds a patch plan. A place in the new code is an offset; an address is the module's. */
#pragma once

#include "base/buf.h"
#include "binary/code.h"
#include "format/plan.h"

/* The unwind information of one stretch of new code. */
struct cw_plan_frame {
	uint32_t start, end;
	/* DWARF's instructions. Nothing is assumed before them; code counts in 1s, data in -8s. */
	cw_buf program;
	/* For exceptions, or 0: the personality's address, or that of a pointer to it. */
	uint64_t personality;
	bool personality_is_indirect;
	uint32_t lsda; /* a place; with a personality only */
};

/* All zeroes, with `module` set, is a new one. */
struct cw_plan_writer {
	const struct cw_code *module;
	cw_buf code, payload;
	CW_VEC(struct cw_plan_fixup) fixups;
	CW_VEC(struct cw_plan_edit) edits;
	CW_VEC(struct cw_plan_origin) origins;
	CW_VEC(struct cw_plan_frame) frames; /* by place */
	bool uses_counters;
};

static inline uint32_t cw_plan_here(const struct cw_plan_writer *writer)
{
	return (uint32_t)writer->code.count;
}

void cw_plan_emit(struct cw_plan_writer *writer, const void *bytes, size_t size);
void cw_plan_emit_32(struct cw_plan_writer *writer, uint32_t value);
/* With bytes that trap. */
void cw_plan_align(struct cw_plan_writer *writer, uint32_t unit);
/* 32 bits: the distance from their own end to that address. */
void cw_plan_emit_to_module(struct cw_plan_writer *writer, uint64_t address);
/* 4 or 8 bytes: the runtime's value of that number, plus `addend`. */
void cw_plan_emit_value(struct cw_plan_writer *writer, size_t size, unsigned value,
                        uint32_t addend);
/* Makes the 32 bits at `at` the distance from their end to `place`. */
void cw_plan_link(struct cw_plan_writer *writer, uint32_t at, uint32_t place);
/* What follows stands for that address in samples. */
void cw_plan_set_origin(struct cw_plan_writer *writer, uint64_t address);

/* Changes at most CW_MAX_EDIT_BYTES of the module. */
void cw_plan_edit(struct cw_plan_writer *writer, uint64_t address, const void *bytes, size_t size);
/* The same, and 32 bits follow the bytes: the distance from their end to `place`. */
void cw_plan_edit_to_place(struct cw_plan_writer *writer, uint64_t address, const void *bytes,
                           size_t size, uint32_t place);

/* Gives the whole plan, and frees the writer. */
cw_buf cw_plan_finish(struct cw_plan_writer *writer);
