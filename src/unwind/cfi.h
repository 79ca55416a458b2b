/*
 * Reads .eh_frame: for one address, how to recover the caller's registers.
 * Written here because libdw and libunwind allocate and lock. Signal-safe; distrusts the tables.
 */
#pragma once

#include "base/varint.h"
#include "unwind/registers.h"

/* A module's unwind tables, in place or copied. Nothing outside [low, high) is read. */
struct cw_eh_frame {
	const uint8_t *low, *high;
	const uint8_t *hdr;   /* .eh_frame_hdr */
	uint64_t hdr_address; /* where the program has it */
};

enum cw_recovery_kind {
	CW_RECOVER_UNCHANGED,
	CW_RECOVER_UNDEFINED,
	CW_RECOVER_AT_OFFSET, /* stored at CFA + offset */
	CW_RECOVER_OFFSET,    /* is CFA + offset */
	CW_RECOVER_REGISTER,  /* is register + offset */
	CW_RECOVER_AT_EXPRESSION,
	CW_RECOVER_EXPRESSION,
};

struct cw_recovery {
	uint8_t kind;
	uint8_t number; /* of the register */
	int32_t offset; /* or the expression's length */
	const uint8_t *expression;
};

struct cw_cfi_row {
	struct cw_recovery cfa; /* the stack pointer before the call */
	struct cw_recovery registers[CW_NR_REGISTERS];
	uint64_t function_start;
	uint64_t end; /* of the addresses for which it holds */
	bool is_signal_frame;
};

/* What catches exceptions in a function. Addresses are the program's, or 0. */
struct cw_cfi_handlers {
	uint64_t function_start, table, personality;
	bool personality_is_indirect;
};

static inline bool cw_recoveries_are_equal(const struct cw_recovery *a, const struct cw_recovery *b)
{
	return a->kind == b->kind && a->number == b->number && a->offset == b->offset &&
	       a->expression == b->expression;
}

/* False if the tables have nothing usable for `pc`. */
bool cw_cfi_find_row(const struct cw_eh_frame *tables, uint64_t pc, struct cw_cfi_row *row);
/* Zeroes if the function at `pc` has none. False if they cannot be read. */
bool cw_cfi_find_handlers(const struct cw_eh_frame *tables, uint64_t pc,
                          struct cw_cfi_handlers *handlers);
/* A pointer in one of DWARF's encodings, whose field is at `address`. It is not followed. */
uint64_t cw_cfi_read_pointer(struct cw_cursor *in, uint8_t encoding, uint64_t address);
/* The last function that starts at or before `pc`, or 0. Reads .eh_frame_hdr only. */
uint64_t cw_cfi_function_start(const struct cw_eh_frame *tables, uint64_t pc);
/* The first function that starts at or after `pc`. False if there is none. */
bool cw_cfi_next_function(const struct cw_eh_frame *tables, uint64_t pc, uint64_t *start,
                          uint64_t *end);
/* The row of a function that keeps a frame pointer: the guess for code without tables. */
void cw_cfi_frame_pointer_row(struct cw_cfi_row *row);
