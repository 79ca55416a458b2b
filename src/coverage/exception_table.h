/* A function's table of exception handlers (its LSDA), as GCC and LLVM lay it out. */
#pragma once

#include "patch/unwind_tables.h"

struct cw_guarded_range {
	uint64_t start, end;
	uint64_t handler; /* from `handler_base`; 0 for none */
	uint64_t action;
};

struct cw_exception_table {
	struct cw_cfi_handlers handlers; /* zeroes if it has none */
	uint64_t handler_base;
	CW_VEC(struct cw_guarded_range) ranges;
	uint64_t actions, types_end; /* addresses; the latter is 0 if there are no types */
	uint8_t type_encoding;
};

/* False if there is one that cannot be read. Free it either way. */
bool cw_exception_table_read(struct cw_exception_table *table, const struct cw_code *code,
                             uint64_t function);
void cw_exception_table_free(struct cw_exception_table *table);

/*
 * Emits the table for moved code and gives it to the frame, once each range's start and end are
 * made offsets in that frame. Calls return to the module, so this serves only exceptions that
 * are thrown from signal handlers.
 */
void cw_exception_table_emit(const struct cw_exception_table *table, struct cw_plan_writer *writer,
                             struct cw_plan_frame *frame);
