#include "binary/instruction.h"

#include <Zydis/Decoder.h>
#include <dlfcn.h>

static ZydisDecoder decoder;
static __typeof__(ZydisDecoderDecodeInstruction) *decode;

/* Distributions have no archive of it, and a link would tie every command to the library. */
int cw_decoder_load(struct cw_error *error)
{
	if (decode)
		return 0;

	void *library = dlopen("$ORIGIN/../lib/" CW_ZYDIS_FILE, RTLD_NOW);

	if (!library && !(library = dlopen(CW_ZYDIS_FILE, RTLD_NOW)))
		return cw_fail(error, "patching code needs Zydis (Debian's libzydis-dev): %s",
		               dlerror());

	__typeof__(ZydisDecoderInit) *init = dlsym(library, "ZydisDecoderInit");

	if (init && ZYAN_SUCCESS(init(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64)))
		decode = dlsym(library, "ZydisDecoderDecodeInstruction");
	return decode ? 0 : cw_fail(error, "%s has no decoder for x86-64", CW_ZYDIS_FILE);
}

static enum cw_flow flow_of(const ZydisDecodedInstruction *decoded)
{
	bool is_direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return is_direct ? CW_FLOW_CALL : CW_FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? CW_FLOW_JUMP : CW_FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_RET:
		return CW_FLOW_RETURN;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		return CW_FLOW_STOP;
	default:
		return is_direct ? CW_FLOW_BRANCH : CW_FLOW_NEXT;
	}
}

static void describe_memory(const ZydisDecodedInstruction *decoded, struct cw_instruction *out)
{
	static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;
	bool has_sib = decoded->attributes & ZYDIS_ATTRIB_HAS_SIB;
	bool has_rex = decoded->attributes & ZYDIS_ATTRIB_HAS_REX;
	unsigned base = has_sib ? raw->sib.base : raw->modrm.rm;

	out->has_memory_operand = true;
	out->displacement = raw->disp.value;
	out->has_index = has_sib && (raw->sib.index != 4 || (has_rex && raw->rex.X));
	out->takes_address = decoded->mnemonic == ZYDIS_MNEMONIC_LEA;
	out->loads_word = decoded->operand_width == 64 &&
	                  decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
	                  (decoded->opcode == 0x8b || decoded->mnemonic == ZYDIS_MNEMONIC_PUSH ||
	                   decoded->mnemonic == ZYDIS_MNEMONIC_CMP);
	if (raw->modrm.mod || base != 5) {
		/* Vector encodings keep the base's fourth bit elsewhere, and nobody asks of them.
		 */
		if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
			out->base = has_rex && raw->rex.B ? 8 + base : dwarf_numbers[base];
	} else if (!has_sib) {
		out->offset_at = raw->disp.offset;
		out->offset_bytes = 4;
		out->target = out->address + out->size + (uint64_t)raw->disp.value;
	}
}

/* A shift or a repeat by 0 leaves the flags alone, and the kernel puts them back. */
static void describe_flags(const ZydisDecodedInstruction *decoded, struct cw_instruction *out)
{
	const ZydisAccessedFlags *flags = decoded->cpu_flags;
	ZydisInstructionCategory category = decoded->meta.category;
	bool may_keep = category == ZYDIS_CATEGORY_STRINGOP || category == ZYDIS_CATEGORY_SYSCALL ||
	                category == ZYDIS_CATEGORY_INTERRUPT || category == ZYDIS_CATEGORY_ROTATE ||
	                (category == ZYDIS_CATEGORY_SHIFT && !(decoded->raw.imm[0].value.u % 32) &&
	                 (decoded->opcode & ~1) != 0xd0);

	if (flags)
		out->read_flags = (uint16_t)flags->tested;
	if (flags && !may_keep)
		out->written_flags = (uint16_t)(flags->modified | flags->set_0 | flags->set_1 |
		                                flags->undefined);
}

bool cw_instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                           struct cw_instruction *instruction)
{
	ZydisDecodedInstruction decoded;

	if (!ZYAN_SUCCESS(decode(&decoder, NULL, bytes, size, &decoded)))
		return false;
	*instruction = (struct cw_instruction){
		.bytes = bytes,
		.address = address,
		.mnemonic = (uint16_t)decoded.mnemonic,
		.size = decoded.length,
		.flow = flow_of(&decoded),
		.base = CW_NO_REGISTER,
		.is_padding = decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
		              decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
		.is_entry_mark = decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64,
		.pops = decoded.mnemonic == ZYDIS_MNEMONIC_POP,
		.uses_gs = decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS ||
		           decoded.mnemonic == ZYDIS_MNEMONIC_WRGSBASE,
	};
	describe_flags(&decoded, instruction);
	if (decoded.attributes & ZYDIS_ATTRIB_HAS_MODRM) {
		instruction->operand_at = decoded.raw.modrm.offset;
		if (decoded.raw.modrm.mod != 3)
			describe_memory(&decoded, instruction);
	}
	if (decoded.raw.imm[0].is_relative) {
		instruction->offset_at = decoded.raw.imm[0].offset;
		instruction->offset_bytes = decoded.raw.imm[0].size / 8;
		instruction->target = address + decoded.length + decoded.raw.imm[0].value.u;
	} else {
		instruction->immediate = decoded.raw.imm[0].value.u;
	}
	return true;
}
