#include "unwind/step.h"

#include <dwarf.h>

#include "unwind/leb.h"

#define MAX_OPERANDS 16u

struct evaluation {
	const struct cw_registers *registers;
	struct cw_memory *memory;
	struct cw_cursor in; /* its `failed` stands for any fault */
	uint64_t operands[MAX_OPERANDS];
	size_t depth;
};

static bool get_register(const struct cw_registers *registers, uint64_t number, uint64_t *value)
{
	if (number >= CW_NR_REGISTERS || !(registers->known >> number & 1))
		return false;
	*value = registers->value[number];
	return true;
}

static void push(struct evaluation *state, uint64_t value)
{
	if (state->depth < MAX_OPERANDS)
		state->operands[state->depth++] = value;
	else
		cw_cursor_fail(&state->in);
}

static uint64_t pop(struct evaluation *state)
{
	return state->depth ? state->operands[--state->depth] : cw_cursor_fail(&state->in);
}

static uint64_t combine(struct evaluation *state, uint8_t op)
{
	uint64_t b = pop(state), a = pop(state);

	switch (op) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_shl:
		return a << (b & 63);
	case DW_OP_shr:
		return a >> (b & 63);
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	default:
		return cw_cursor_fail(&state->in);
	}
}

/* The operations that compilers, linkers and hand-written assembly use in unwind tables. */
static void run_operation(struct evaluation *state, uint8_t op)
{
	struct cw_cursor *in = &state->in;
	uint64_t value = 0;

	if (op >= DW_OP_lit0 && op <= DW_OP_lit31) {
		value = op - DW_OP_lit0;
	} else if (op >= DW_OP_breg0 && op <= DW_OP_breg31) {
		if (!get_register(state->registers, op - DW_OP_breg0, &value))
			cw_cursor_fail(in);
		value += (uint64_t)cw_read_sleb(in);
	} else if (op >= DW_OP_const1u && op <= DW_OP_const8s) {
		size_t size = 1u << (op - DW_OP_const1u) / 2;

		value = op & 1 ? (uint64_t)cw_read_signed(in, size) : cw_read_fixed(in, size);
	} else if (op == DW_OP_constu) {
		value = cw_read_varint(in);
	} else if (op == DW_OP_consts) {
		value = (uint64_t)cw_read_sleb(in);
	} else if (op == DW_OP_plus_uconst) {
		value = pop(state) + cw_read_varint(in);
	} else if (op == DW_OP_deref) {
		if (!state->memory->read(state->memory, pop(state), &value))
			cw_cursor_fail(in);
	} else if (op == DW_OP_dup) {
		value = pop(state);
		push(state, value);
	} else if (op == DW_OP_drop) {
		pop(state);
		return;
	} else {
		value = combine(state, op);
	}
	push(state, value);
}

static bool recover(const struct cw_recovery *how, const struct cw_registers *registers,
                    struct cw_memory *memory, uint64_t cfa, uint64_t *value)
{
	struct evaluation state = { registers, memory, .operands = { cfa }, .depth = 1 };

	switch (how->kind) {
	case CW_RECOVER_REGISTER:
		if (!get_register(registers, how->number, value))
			return false;
		*value += (uint64_t)how->offset;
		return true;
	case CW_RECOVER_OFFSET:
	case CW_RECOVER_AT_OFFSET:
		*value = cfa + (uint64_t)how->offset;
		return how->kind == CW_RECOVER_OFFSET || memory->read(memory, *value, value);
	case CW_RECOVER_EXPRESSION:
	case CW_RECOVER_AT_EXPRESSION:
		state.in = cw_cursor_of(how->expression, (size_t)how->offset);
		while (state.in.at < state.in.end)
			run_operation(&state, *state.in.at++);
		*value = pop(&state);
		return !state.in.failed &&
		       (how->kind == CW_RECOVER_EXPRESSION || memory->read(memory, *value, value));
	default:
		return false;
	}
}

bool cw_unwind_cfa(const struct cw_cfi_row *row, const struct cw_registers *registers,
                   struct cw_memory *memory, uint64_t *cfa)
{
	return recover(&row->cfa, registers, memory, 0, cfa);
}

enum cw_unwind_result cw_unwind_step(const struct cw_cfi_row *row, struct cw_registers *registers,
                                     struct cw_memory *memory)
{
	struct cw_registers caller = *registers;
	uint64_t cfa, value;

	if (row->registers[CW_REG_PC].kind == CW_RECOVER_UNDEFINED)
		return CW_UNWIND_ROOT;
	if (!cw_unwind_cfa(row, registers, memory, &cfa))
		return CW_UNWIND_FAILED;
	caller.known &= CW_PRESERVED_REGISTERS;
	cw_registers_set(&caller, CW_REG_SP, cfa);
	for (unsigned number = 0; number < CW_NR_REGISTERS; number++) {
		if (row->registers[number].kind == CW_RECOVER_UNCHANGED)
			continue;
		caller.known &= ~(1u << number);
		if (recover(&row->registers[number], registers, memory, cfa, &value))
			cw_registers_set(&caller, number, value);
	}
	if (!get_register(&caller, CW_REG_PC, &value) || !get_register(&caller, CW_REG_SP, &cfa))
		return CW_UNWIND_FAILED;
	*registers = caller;
	return CW_UNWIND_CALLER;
}
