#include "patch/relocate.h"

enum {
	OP_SHORT_BRANCH = 0x70, /* plus the condition */
	OP_TWO_BYTES = 0x0f,
	OP_BRANCH = 0x80, /* second byte, plus the condition */
	OP_JUMP = 0xe9,
	OP_SHORT_JUMP = 0xeb,
};

/* In a ModRM byte, turns an indirect call (/2) into a jump (/4). */
#define CALL_TO_JUMP 0x30u
/* The ModRM byte of an indirect jump with a SIB byte and a 32-bit displacement. */
#define JUMP_BY_SIB 0xa4u

bool cw_can_relocate(const struct cw_instruction *instruction)
{
	return instruction->offset_bytes != 2;
}

uint32_t cw_emit_jump_unlinked(struct cw_plan_writer *writer)
{
	cw_plan_emit(writer, (uint8_t[]){ OP_JUMP, 0, 0, 0, 0 }, CW_JUMP_BYTES);
	return cw_plan_here(writer) - 4;
}

void cw_emit_jump_to_module(struct cw_plan_writer *writer, uint64_t address)
{
	cw_vec_push(&writer->code, OP_JUMP);
	cw_plan_emit_to_module(writer, address);
}

/* All but the offset, which then has 32 bits. */
static void emit_up_to_offset(struct cw_plan_writer *writer,
                              const struct cw_instruction *instruction)
{
	uint8_t opcode = instruction->bytes[instruction->offset_at - 1];

	if (instruction->offset_bytes == 4) {
		cw_plan_emit(writer, instruction->bytes, instruction->offset_at);
	} else if (opcode == OP_SHORT_JUMP) {
		cw_vec_push(&writer->code, OP_JUMP);
	} else if ((opcode & 0xf0) == OP_SHORT_BRANCH) {
		cw_plan_emit(writer, (uint8_t[]){ OP_TWO_BYTES, OP_BRANCH | (opcode & 15) }, 2);
	} else {
		/* `loop` and `jrcxz` have no long form: they go to a jump that is otherwise
		 * skipped. */
		cw_plan_emit(writer, instruction->bytes, instruction->offset_at);
		cw_plan_emit(
			writer,
			(uint8_t[]){ CW_SHORT_JUMP_BYTES, OP_SHORT_JUMP, CW_JUMP_BYTES, OP_JUMP },
			4);
	}
}

uint32_t cw_relocate_unlinked(struct cw_plan_writer *writer,
                              const struct cw_instruction *instruction)
{
	emit_up_to_offset(writer, instruction);
	cw_plan_emit_32(writer, 0);
	return cw_plan_here(writer) - 4;
}

void cw_relocate(struct cw_plan_writer *writer, const struct cw_instruction *instruction)
{
	size_t rest = instruction->size - instruction->offset_at - instruction->offset_bytes;

	if (instruction->offset_bytes) {
		emit_up_to_offset(writer, instruction);
		cw_plan_emit_to_module(writer, instruction->target - rest);
	}
	cw_plan_emit(writer, instruction->bytes + instruction->size - rest, rest);
}

bool cw_can_relocate_call_in_disguise(const struct cw_instruction *call)
{
	/* The push would overwrite an operand below the stack, and a far call pushes more. */
	return cw_can_relocate(call) && (call->base != CW_REG_SP || call->displacement >= 0) &&
	       (!call->operand_at || (call->bytes[call->operand_at] & 0x38) == 0x10);
}

/*
 * A real call pushes the word, so that the processor's stack of returns stays in step and only
 * this one is mispredicted. It skips a byte, since a call of the very next one does not count.
 */
void cw_relocate_call_in_disguise(struct cw_frame_writer *frame, const struct cw_instruction *call)
{
	static const uint8_t push_here[] = { 0xe8, 1, 0, 0, 0, CW_TRAP_BYTE };
	static const uint8_t add_to_top[] = { 0x48, 0x81, 0x04, 0x24 };
	struct cw_plan_writer *writer = frame->plan;
	uint32_t pushed = cw_plan_here(writer) + 5;

	cw_plan_emit(writer, push_here, sizeof(push_here));
	cw_frame_adjust(frame, 8);
	cw_plan_emit(writer, add_to_top, sizeof(add_to_top));
	cw_plan_emit_to_module(writer,
	                       call->address + call->size + (cw_plan_here(writer) + 4 - pushed));
	if (call->flow == CW_FLOW_CALL) {
		cw_emit_jump_to_module(writer, call->target);
	} else if (call->base == CW_REG_SP) {
		/* Its operand is now a word further up. */
		cw_plan_emit(writer, call->bytes, call->operand_at);
		cw_plan_emit(writer, (uint8_t[]){ JUMP_BY_SIB, call->bytes[call->operand_at + 1] },
		             2);
		cw_plan_emit_32(writer, (uint32_t)call->displacement + 8);
	} else {
		uint32_t start = cw_plan_here(writer);

		cw_relocate(writer, call);
		writer->code.items[start + call->operand_at] ^= CALL_TO_JUMP;
	}
}

void cw_edit_jump(struct cw_plan_writer *writer, uint64_t address, uint32_t place)
{
	cw_plan_edit_to_place(writer, address, (uint8_t[]){ OP_JUMP }, 1, place);
}

void cw_edit_short_jump(struct cw_plan_writer *writer, uint64_t address, uint64_t target)
{
	uint8_t bytes[] = { OP_SHORT_JUMP, (uint8_t)(target - address - CW_SHORT_JUMP_BYTES) };

	cw_plan_edit(writer, address, bytes, sizeof(bytes));
}
