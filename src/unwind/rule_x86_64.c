#include "unwind/rule.h"

#include <dwarf.h>

#include "unwind/leb.h"
#include "unwind/step.h"

static bool fits(int64_t value, uint32_t mask)
{
	return !((uint64_t)value & ~(uint64_t)mask);
}

/* Matches "rbp + offset", followed by a load if `loads`. */
static bool is_fp_expression(const struct cw_recovery *how, bool loads, int64_t *offset)
{
	struct cw_cursor in = cw_cursor_of(how->expression, (size_t)how->offset);

	if (cw_read_fixed(&in, 1) != DW_OP_breg0 + CW_REG_FP)
		return false;
	*offset = cw_read_sleb(&in);
	return (!loads || cw_read_fixed(&in, 1) == DW_OP_deref) && !in.failed && in.at == in.end;
}

static bool read_nothing(struct cw_memory *memory, uint64_t address, uint64_t *word)
{
	*word = 0;
	return false;
}

/* Whether, at this pc, the CFA is sp plus a constant. That covers the PLT's expression too. */
static bool is_from_sp(const struct cw_cfi_row *row, uint64_t pc, int64_t *size)
{
	static const uint64_t stack_pointers[] = { 0x100000, 0x7654328 };
	struct cw_memory none = { read_nothing };
	struct cw_registers registers = { 0 };
	uint64_t cfa[2];

	cw_registers_set(&registers, CW_REG_PC, pc);
	for (size_t i = 0; i < 2; i++) {
		cw_registers_set(&registers, CW_REG_SP, stack_pointers[i]);
		if (!cw_unwind_cfa(row, &registers, &none, &cfa[i]))
			return false;
	}
	*size = (int64_t)(cfa[0] - stack_pointers[0]);
	return cfa[1] - stack_pointers[1] == (uint64_t)*size;
}

uint32_t cw_rule_of_row(const struct cw_cfi_row *row, uint64_t pc)
{
	const struct cw_recovery *fp = &row->registers[CW_REG_FP];
	const struct cw_recovery *return_address = &row->registers[CW_REG_PC];
	int64_t size = row->cfa.offset, fp_depth = 0;
	uint32_t kind = CW_RULE_FROM_FP;

	if (return_address->kind == CW_RECOVER_UNDEFINED)
		return CW_RULE_ROOT;
	if (row->is_signal_frame && return_address->kind == CW_RECOVER_AT_EXPRESSION)
		return CW_RULE_SIGNAL;
	if (return_address->kind != CW_RECOVER_AT_OFFSET || return_address->offset != -8 ||
	    row->registers[CW_REG_SP].kind != CW_RECOVER_UNCHANGED)
		return CW_RULE_GENERAL;
	if (row->cfa.kind == CW_RECOVER_EXPRESSION && fp->kind == CW_RECOVER_AT_EXPRESSION) {
		bool realigned = is_fp_expression(&row->cfa, true, &size) && size < 0 &&
		                 size > INT32_MIN && fits(-size, CW_RULE_SIZE_MASK) &&
		                 is_fp_expression(fp, false, &fp_depth) && !fp_depth;

		return realigned ? CW_RULE_REALIGNED | (uint32_t)-size : CW_RULE_GENERAL;
	}
	if (row->cfa.kind != CW_RECOVER_REGISTER || row->cfa.number != CW_REG_FP) {
		if (!is_from_sp(row, pc, &size))
			return CW_RULE_GENERAL;
		kind = CW_RULE_FROM_SP;
	}
	if (fp->kind == CW_RECOVER_AT_OFFSET && fp->offset)
		fp_depth = -(int64_t)fp->offset;
	else if (fp->kind != CW_RECOVER_UNCHANGED)
		return CW_RULE_GENERAL;
	if (!fits(size, CW_RULE_SIZE_MASK) || !fits(fp_depth, CW_RULE_FP_DEPTH_MASK))
		return CW_RULE_GENERAL;
	return kind | (uint32_t)size | (uint32_t)fp_depth << CW_RULE_FP_DEPTH_SHIFT;
}

size_t cw_rule_signal_offset(unsigned number)
{
	size_t place = number == CW_REG_PC ? REG_RIP : number == CW_REG_SP ? REG_RSP : REG_RBP;

	return offsetof(ucontext_t, uc_mcontext.gregs) + place * sizeof(greg_t);
}
