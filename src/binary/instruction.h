/* One machine instruction, as far as moving it and following its jumps needs. */
#pragma once

#include "base/error.h"

#define CW_NO_REGISTER 0xffu

enum cw_flow {
	CW_FLOW_NEXT,
	CW_FLOW_BRANCH, /* to `target`, or on */
	CW_FLOW_CALL,
	CW_FLOW_INDIRECT_CALL,
	/* The rest never go on to the next instruction. */
	CW_FLOW_JUMP,
	CW_FLOW_INDIRECT_JUMP,
	CW_FLOW_RETURN,
	CW_FLOW_STOP,
};

struct cw_instruction {
	const uint8_t *bytes;
	uint64_t address;
	/* What it names relative to itself: where it jumps, or its operand. Else 0. */
	uint64_t target;
	/* Its memory operand is `base`, a DWARF number, plus this, plus an index if it has one. */
	int64_t displacement;
	uint64_t immediate;                 /* the first, if it is no offset */
	uint16_t mnemonic;                  /* a ZydisMnemonic */
	uint16_t read_flags, written_flags; /* the latter whatever its operands are */
	uint8_t size;
	uint8_t flow;                    /* enum cw_flow */
	uint8_t offset_at, offset_bytes; /* of the field that gives `target` */
	uint8_t operand_at;              /* of the ModRM byte, or 0 */
	uint8_t base;
	bool has_memory_operand, has_index;
	bool is_padding;    /* does nothing, or is what linkers fill gaps with */
	bool is_entry_mark; /* must stay where indirect calls arrive */
	bool takes_address, loads_word, pops, uses_gs;
};

/* Call once before decoding. Loads Zydis, which commands that patch nothing do without. */
int cw_decoder_load(struct cw_error *error);
/* False if the bytes are no whole instruction. */
bool cw_instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                           struct cw_instruction *instruction);

static inline bool cw_instruction_goes_on(const struct cw_instruction *instruction)
{
	return instruction->flow < CW_FLOW_JUMP;
}

static inline bool cw_instruction_calls(const struct cw_instruction *instruction)
{
	return instruction->flow == CW_FLOW_CALL || instruction->flow == CW_FLOW_INDIRECT_CALL;
}

/* To `target`, always or on a condition. */
static inline bool cw_instruction_jumps(const struct cw_instruction *instruction)
{
	return instruction->flow == CW_FLOW_JUMP || instruction->flow == CW_FLOW_BRANCH;
}
