/*
 * A row of the unwind tables reduced to 30 bits, for the three registers that nearly every frame
 * needs. In the equations, *x is the word at x; the caller's sp is the CFA.
 */
#pragma once

#include "unwind/cfi.h"

enum cw_rule_kind {
	CW_RULE_FROM_SP,   /* CFA = sp + size; pc = *(CFA - 8); fp = *(CFA - fp_depth), if not 0 */
	CW_RULE_FROM_FP,   /* the same, with CFA = fp + size */
	CW_RULE_REALIGNED, /* CFA = *(fp - size); pc = *(CFA - 8); fp = *fp */
	CW_RULE_SIGNAL,    /* sp points at a ucontext_t */
	CW_RULE_ROOT,
	CW_RULE_NO_TABLES, /* guess that there is a frame pointer */
	CW_RULE_GENERAL,   /* takes cw_unwind_step() */
};

#define CW_RULE_BITS 30u
/* Both fields hold multiples of 8, the size where it can be used with no shift. */
#define CW_RULE_SIZE_MASK 0xffff8u
#define CW_RULE_FP_DEPTH_MASK 0x1ff8u
#define CW_RULE_FP_DEPTH_SHIFT 17u

static inline uint32_t cw_rule_kind(uint32_t rule)
{
	return rule & 7;
}

static inline uint32_t cw_rule_size(uint32_t rule)
{
	return rule & CW_RULE_SIZE_MASK;
}

static inline uint32_t cw_rule_fp_depth(uint32_t rule)
{
	return rule >> CW_RULE_FP_DEPTH_SHIFT & CW_RULE_FP_DEPTH_MASK;
}

uint32_t cw_rule_of_row(const struct cw_cfi_row *row, uint64_t pc);
/* Where a signal frame keeps the interrupted register, as an offset from its sp. */
size_t cw_rule_signal_offset(unsigned number);
