#include "patch/return_address.h"

#include <Zydis/Mnemonic.h>

/* Where the return address is: at this register plus this offset. */
struct place {
	uint8_t base;
	int64_t offset;
};

/* With no unwind tables, the pushes and the subtraction at a function's start have to tell. */
static struct place guess_place(const struct cw_instruction *first, const struct cw_instruction *at)
{
	static const uint8_t set_frame_pointer[] = { 0x48, 0x89, 0xe5 };
	struct place place = { CW_REG_SP, 0 };

	for (; first < at && cw_instruction_goes_on(first); first++) {
		if (first->size == 3 && !memcmp(first->bytes, set_frame_pointer, 3) &&
		    place.offset == 8)
			return (struct place){ CW_REG_FP, 8 };
		if (first->mnemonic == ZYDIS_MNEMONIC_PUSH)
			place.offset += 8;
		else if (first->mnemonic == ZYDIS_MNEMONIC_SUB && first->bytes[0] == 0x48 &&
		         first->bytes[first->operand_at] == 0xec)
			place.offset += (int64_t)first->immediate;
	}
	return place;
}

static struct place find_place(const struct cw_code *code, const struct cw_instruction *first,
                               const struct cw_instruction *at)
{
	struct cw_cfi_row row;

	if (!cw_cfi_find_row(&code->tables, at->address, &row))
		return guess_place(first, at);
	/* A frame that is aligned anew keeps a copy above its frame pointer. */
	return row.cfa.kind == CW_RECOVER_REGISTER
	               ? (struct place){ row.cfa.number, row.cfa.offset - 8 }
	               : (struct place){ CW_REG_FP, 8 };
}

/* Errs towards yes. */
static bool may_move_stack(const struct cw_instruction *instruction)
{
	uint8_t operand = instruction->operand_at ? instruction->bytes[instruction->operand_at] : 0;

	return instruction->pops || instruction->mnemonic == ZYDIS_MNEMONIC_PUSH ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_LEAVE || (operand & 0xc7) == 0xc4 ||
	       (operand & 0x38) == 0x20 || instruction->flow > CW_FLOW_BRANCH;
}

bool cw_reads_return_address(const struct cw_code *code, const cw_instructions *instructions)
{
	struct place place = { CW_NO_REGISTER };
	bool has_moved = false;

	cw_vec_each(instruction, instructions) {
		bool pops_first = instruction->pops && !has_moved;
		uint8_t base = pops_first ? CW_REG_SP : instruction->base;
		int64_t offset = pops_first ? 0 : instruction->displacement;

		if ((pops_first || (instruction->loads_word && !instruction->has_index)) &&
		    (base == CW_REG_SP ? offset >= 0 : base == CW_REG_FP && offset == 8)) {
			if (place.base == CW_NO_REGISTER)
				place = find_place(code, instructions->items, instruction);
			if (place.base == base && place.offset == offset)
				return true;
		}
		if (may_move_stack(instruction)) {
			place.base = CW_NO_REGISTER;
			has_moved = true;
		}
	}
	return false;
}

bool cw_import_uses_return_address(const char *name)
{
	static const char *const names[] = { "dlopen", "dlmopen", "dlsym", "dlvsym" };

	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

bool cw_import_uses_return_address_of_caller(const char *name)
{
	return !strcmp(name, "mcount") || !strcmp(name, "_mcount") || !strcmp(name, "__fentry__");
}
