#include "coverage/indirect_jumps.h"

#include <Zydis/Mnemonic.h>

/* How far before a jump its address is looked for. */
#define MAX_DISTANCE 12
#define OP_MOVE 0x89u
#define TO_REG_FIELD 2u /* in the opcode of `mov` and of arithmetic */

/* The register in one of the ModRM byte's two fields. */
static unsigned register_of(const struct cw_instruction *instruction, bool of_reg_field)
{
	const uint8_t *operand = instruction->bytes + instruction->operand_at;
	uint8_t rex = instruction->operand_at >= 2 && operand[-2] >> 4 == 4 ? operand[-2] : 0;

	return of_reg_field ? (*operand >> 3 & 7) | (rex & 4) << 1
	                    : (*operand & 7) | (rex & 1) << 3;
}

/* Of `mov`, `pop`, `lea`, `add` and `sub`; else none. */
static unsigned written_register(const struct cw_instruction *instruction)
{
	const uint8_t *bytes = instruction->bytes;
	bool is_move = instruction->mnemonic == ZYDIS_MNEMONIC_MOV || instruction->pops;

	if (!is_move && !instruction->takes_address &&
	    instruction->mnemonic != ZYDIS_MNEMONIC_ADD &&
	    instruction->mnemonic != ZYDIS_MNEMONIC_SUB)
		return CW_NO_REGISTER;
	/* The short forms have it in the opcode, or else mean the accumulator. */
	if (!instruction->operand_at && is_move)
		return *bytes >> 4 == 4 ? (bytes[1] & 7u) | (*bytes & 1u) << 3 : *bytes & 7u;
	if (!instruction->operand_at)
		return 0;

	uint8_t opcode = bytes[instruction->operand_at - 1];

	if (instruction->takes_address ||
	    (opcode & TO_REG_FIELD && opcode != 0x83 && opcode != 0xc7))
		return register_of(instruction, true);
	return instruction->has_memory_operand ? CW_NO_REGISTER : register_of(instruction, false);
}

/* Whether its address comes from arithmetic, rather than whole from memory or from a caller. */
static bool is_computed(const struct cw_instruction *jump, const struct cw_instruction *first)
{
	unsigned wanted = register_of(jump, false);

	if (jump->has_memory_operand)
		return false;
	for (const struct cw_instruction *at = jump;
	     at > first && jump - at < MAX_DISTANCE && (--at)->flow <= CW_FLOW_BRANCH;) {
		if (written_register(at) != wanted)
			continue;
		if (at->mnemonic != ZYDIS_MNEMONIC_MOV)
			return !at->pops && !at->target;

		uint8_t opcode = at->operand_at ? at->bytes[at->operand_at - 1] : 0;

		if (at->has_memory_operand || (opcode & ~TO_REG_FIELD) != OP_MOVE)
			return false;
		wanted = register_of(at, !(opcode & TO_REG_FIELD));
	}
	return false;
}

void cw_note_indirect_jumps(const struct cw_survey *survey, struct cw_surveyed *surveyed,
                            const cw_instructions *instructions, cw_references *references)
{
	cw_vec_each(instruction, instructions) {
		if (instruction->flow == CW_FLOW_INDIRECT_JUMP && !instruction->target) {
			surveyed->jumps_indirectly = true;
			surveyed->computes_jump |= is_computed(instruction, instructions->items);
		}

		uint64_t constant = instruction->takes_address ? (uint64_t)instruction->displacement
		                                               : instruction->immediate;

		if (instruction->takes_address && instruction->target)
			cw_vec_push(references,
			            (struct cw_reference){ instruction->target, surveyed, true });
		else if (survey->code->is_fixed && cw_survey_has(survey, constant))
			cw_vec_push(references, (struct cw_reference){ constant, surveyed });
	}
}

static bool is_instruction(const struct cw_survey *survey, uint64_t address)
{
	return cw_survey_has(survey, address) &&
	       *cw_marks_at(survey, address) & CW_MARK_INSTRUCTION;
}

/* A function's start has a door anyway. Returns the function of a label within one, or NULL. */
static struct cw_surveyed *owner_of_label(const struct cw_survey *survey, uint64_t address)
{
	struct cw_surveyed *part =
		cw_survey_has(survey, address) ? cw_surveyed_at(survey, address) : NULL;

	return part && (part->parent || address != part->function->start) ? cw_surveyed_whole(part)
	                                                                  : NULL;
}

static void note_pointer(struct cw_survey *survey, uint64_t address)
{
	struct cw_surveyed *owner = owner_of_label(survey, address);

	if (owner) {
		*cw_marks_at(survey, address) |= CW_MARK_POINTED_AT;
		owner->has_pointed_label = true;
	}
}

/* Without relocations, any word may be a pointer. */
static void scan_words(struct cw_survey *survey, uint64_t start, uint64_t end, bool are_pointers)
{
	struct cw_cursor in = cw_code_bytes(survey->code, cw_round_up(start, 8));

	for (uint64_t at = cw_round_up(start, 8); at + 8 <= end && !in.failed; at += 8) {
		uint64_t word = cw_read_fixed(&in, 8);
		struct cw_surveyed *owner =
			is_instruction(survey, word) ? owner_of_label(survey, word) : NULL;

		if (are_pointers)
			note_pointer(survey, word);
		else if (owner && owner->jumps_indirectly)
			*cw_marks_at(survey, word) |= CW_MARK_POINTED_AT;
	}
}

static void mark_pointers(struct cw_survey *survey)
{
	const struct cw_code *code = survey->code;
	GElf_Shdr header;

	cw_vec_each(pointer, &code->pointers)
		note_pointer(survey, *pointer);
	/* The kernel knows restartable sequences by their addresses. */
	if (cw_elf_section(code->file.elf, "__rseq_cs", &header))
		scan_words(survey, header.sh_addr, header.sh_addr + header.sh_size, true);
	if (code->is_fixed || cw_elf_section(code->file.elf, ".relr.dyn", NULL))
		cw_vec_each(segment, &code->segments)
			scan_words(survey, segment->start, segment->end, false);
}

/* A switch's table in position-independent code holds 32-bit offsets from its own start. */
static uint64_t table_entry(const struct cw_survey *survey, uint64_t table, uint64_t at)
{
	struct cw_cursor in = cw_code_bytes(survey->code, at);
	int32_t offset = (int32_t)cw_read_fixed(&in, 4);

	return offset ? table + (uint64_t)(int64_t)offset : 0;
}

static bool is_surely_table(const struct cw_survey *survey, const struct cw_reference *reference)
{
	uint64_t first = table_entry(survey, reference->address, reference->address);

	return is_instruction(survey, first) &&
	       owner_of_label(survey, first) == cw_surveyed_whole(reference->from);
}

/* Its length is not known. A case that cannot happen may point just past a function. */
static void mark_table(struct cw_survey *survey, const struct cw_reference *reference,
                       uint64_t limit)
{
	for (uint64_t at = reference->address; at < limit; at += 4) {
		uint64_t target = table_entry(survey, reference->address, at);

		if (!target)
			return;
		if (is_instruction(survey, target)) {
			struct cw_surveyed *owner = owner_of_label(survey, target);

			*cw_marks_at(survey, target) |= CW_MARK_POINTED_AT;
			if (owner)
				owner->has_table = true;
			cw_surveyed_whole(reference->from)->has_table = true;
			continue;
		}

		const struct cw_code_function *before =
			cw_code_function_at(survey->code, target - 1);

		if (!before || before->end != target)
			return;
	}
}

static int compare_references(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_reference *)right)->address,
	                ((const struct cw_reference *)left)->address);
}

static void mark_references(struct cw_survey *survey, cw_references *references)
{
	uint64_t limit = UINT64_MAX, last_table = UINT64_MAX;

	/* From the highest down, since a table ends where the next begins. */
	cw_vec_sort(references, compare_references);
	cw_vec_each(reference, references) {
		struct cw_surveyed *within = cw_surveyed_at(survey, reference->address);

		if (within && reference->is_certain && !within->function->is_certain)
			within->head_obstacle = within->body_obstacle =
				"it may be data: it has no size, and its address is taken";
		if (within && (reference->is_certain ||
		               (cw_surveyed_whole(within) == cw_surveyed_whole(reference->from) &&
		                is_instruction(survey, reference->address))))
			note_pointer(survey, reference->address);
		if (within || !reference->is_certain)
			continue;
		if (reference->address < last_table)
			limit = last_table;
		mark_table(survey, reference, limit);
		if (is_surely_table(survey, reference))
			last_table = reference->address;
	}
}

void cw_mark_indirect_targets(struct cw_survey *survey, cw_references *references)
{
	cw_vec_each(part, &survey->functions) {
		cw_surveyed_whole(part)->jumps_indirectly |= part->jumps_indirectly;
		cw_surveyed_whole(part)->computes_jump |= part->computes_jump;
	}
	mark_references(survey, references);

	/* Before pointers in data count: code that takes a label's address may add anything to it.
	 */
	cw_vec_each(whole, &survey->functions)
		if (!whole->parent && whole->jumps_indirectly &&
		    (whole->has_pointed_label || (whole->computes_jump && !whole->has_table)))
			whole->body_obstacle = "it computes where to jump";
	mark_pointers(survey);
	cw_vec_each(whole, &survey->functions)
		if (whole->has_pointed_label && !whole->jumps_indirectly)
			whole->body_obstacle =
				"an address within it is used, but not for its own jumps";
}
