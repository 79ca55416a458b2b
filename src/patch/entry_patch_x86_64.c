#include "patch/entry_patch.h"

#include "patch/relocate.h"

/* Enough for a jump, whatever comes before it, and for a loop that a short jump closes. */
#define NEAR_BYTES 32u
#define FAR_BYTES CW_SURVEYED_ENTRY_BYTES

static uint64_t end_of(const struct cw_instruction *instruction)
{
	return instruction->address + instruction->size;
}

static uint64_t displaced_end(const struct cw_entry_patch *patch)
{
	return patch->nr_displaced ? end_of(&patch->instructions.items[patch->nr_displaced - 1])
	                           : patch->entry;
}

/* Its place among the displaced instructions, or their number. */
static size_t find_displaced(const struct cw_entry_patch *patch, uint64_t address)
{
	size_t index = 0;

	while (index < patch->nr_displaced &&
	       patch->instructions.items[index].address != CW_MAX(address, patch->entry))
		index++;
	return address >= patch->function->start ? index : patch->nr_displaced;
}

static uint64_t take_island(struct cw_entry_survey *survey, uint64_t jump_end)
{
	return cw_take_spare_bytes(survey, cw_excess(jump_end, 128), jump_end + 127, CW_JUMP_BYTES);
}

static const struct cw_jump *first_jump_to(const struct cw_entry_survey *survey, uint64_t address)
{
	return survey->jumps.items + cw_vec_count_up_to(&survey->jumps, target, address - 1);
}

#define each_jump_into(jump, survey, start, end)                        \
	for (const struct cw_jump *jump = first_jump_to(survey, start); \
	     jump < (survey)->jumps.items + (survey)->jumps.count && jump->target < (end); jump++)

static const char *displace(struct cw_entry_patch *patch, const struct cw_entry_survey *survey)
{
	for (patch->nr_displaced = 0; displaced_end(patch) < patch->overwritten_end;) {
		const struct cw_instruction *next = &patch->instructions.items[patch->nr_displaced];

		if (patch->nr_displaced == patch->instructions.count ||
		    (next->address >= patch->function->end && !next->is_padding))
			return "it is shorter than a jump";
		if (cw_instruction_calls(next) && end_of(next) < patch->overwritten_end)
			return "a call returns into its first bytes";
		if (cw_instruction_calls(next) ? !cw_can_relocate_call_in_disguise(next)
		                               : !cw_can_relocate(next))
			return "its first instructions cannot be moved";
		patch->nr_displaced++;
	}
	for (uint64_t at = patch->function->start + 1; at < patch->overwritten_end; at++)
		if (cw_use_of_byte(survey, at) & CW_BYTE_PINNED)
			return "a table or another function jumps into its first bytes";
	return NULL;
}

/*
 * Takes a whole loop along, which then runs at full speed. Nothing else may lead into it, since
 * the original would go on to the overwritten bytes.
 */
static void displace_loop(struct cw_entry_patch *patch, const struct cw_entry_survey *survey,
                          uint64_t last)
{
	const struct cw_instruction *all = patch->instructions.items;
	size_t count = patch->nr_displaced;
	bool is_reached = cw_instruction_goes_on(&all[count - 1]);

	for (; end_of(&all[count - 1]) <= last; count++) {
		if (count == patch->instructions.count || cw_instruction_calls(&all[count - 1]))
			return;

		uint8_t use = cw_use_of_byte(survey, all[count].address);

		is_reached |= use & CW_BYTE_JUMPED_TO;
		if (use & CW_BYTE_PINNED || !cw_can_relocate(&all[count]) ||
		    (!is_reached && !all[count].is_padding))
			return;
		is_reached &= cw_instruction_goes_on(&all[count]);
	}

	uint64_t end = end_of(&all[count - 1]);

	each_jump_into(jump, survey, patch->overwritten_end,
	               end) if (jump->source < patch->entry || jump->source >= end) return;
	patch->nr_displaced = count;
}

static const char *redirect_jumps(struct cw_entry_patch *patch, struct cw_entry_survey *survey)
{
	uint64_t start = patch->function->start, last = 0;

	each_jump_into(jump, survey, start,
	               patch->overwritten_end) if (jump->source - start < FAR_BYTES) last =
		CW_MAX(last, jump->source);
	if (last >= displaced_end(patch)) {
		cw_code_decode(survey->code, patch->entry,
		               CW_MIN(patch->function->limit, start + FAR_BYTES),
		               &patch->instructions);
		displace_loop(patch, survey, last);
	}
	patch->jumps.count = 0;
	each_jump_into(jump, survey, start, patch->overwritten_end)
	{
		struct cw_cursor in = cw_code_bytes(survey->code, jump->source);
		struct cw_return_jump back = { 0 };

		if (find_displaced(patch, jump->target) == patch->nr_displaced)
			return "it jumps into the middle of its first instructions";
		if (jump->source >= start && jump->source < displaced_end(patch))
			continue;
		cw_instruction_decode(in.at, cw_cursor_left(&in), jump->source, &back.instruction);
		if (back.instruction.offset_bytes != 4 &&
		    (back.instruction.offset_bytes != 1 ||
		     !(back.island = take_island(survey, end_of(&back.instruction)))))
			return "it jumps back into its first bytes, and has no padding nearby";
		cw_vec_push(&patch->jumps, back);
	}
	return NULL;
}

static const char *try_jump(struct cw_entry_patch *patch, struct cw_entry_survey *survey,
                            size_t size)
{
	patch->overwritten_end = patch->entry + size;
	patch->island = 0;

	const char *obstacle = displace(patch, survey);

	return obstacle ? obstacle : redirect_jumps(patch, survey);
}

const char *cw_entry_patch_design(struct cw_entry_patch *patch, struct cw_entry_survey *survey,
                                  const struct cw_code_function *function)
{
	uint64_t end = CW_MIN(function->limit, function->start + NEAR_BYTES);

	patch->function = function;
	patch->entry = function->start;
	cw_code_decode(survey->code, patch->entry, end, &patch->instructions);
	if (patch->instructions.count && patch->instructions.items[0].is_entry_mark) {
		patch->entry += patch->instructions.items[0].size;
		cw_code_decode(survey->code, patch->entry, end, &patch->instructions);
	}

	const char *obstacle = try_jump(patch, survey, CW_JUMP_BYTES);

	if (obstacle && !try_jump(patch, survey, CW_SHORT_JUMP_BYTES) &&
	    (patch->island = take_island(survey, patch->overwritten_end)))
		return NULL;
	return obstacle;
}

static void stand_for(struct cw_frame_writer *frame, const struct cw_entry_patch *patch,
                      uint64_t address)
{
	struct cw_cfi_row row;

	if (address >= patch->function->end)
		return;
	cw_plan_set_origin(frame->plan, address);
	if (cw_cfi_find_row(&frame->plan->module->tables, address, &row)) {
		cw_frame_set_row(frame, &row);
	} else if (address > patch->entry) {
		/* Unwinders stop at code without tables, and so they do at its copy. */
		row = frame->row;
		row.registers[CW_REG_PC] = (struct cw_recovery){ CW_RECOVER_UNDEFINED };
		cw_frame_set_row(frame, &row);
	}
}

static void emit_hook_call(struct cw_frame_writer *frame, const struct cw_entry_patch *patch)
{
	static const struct cw_cfi_row entry_row = {
		.cfa = { CW_RECOVER_REGISTER, CW_REG_SP, 8 },
		.registers[CW_REG_PC] = { CW_RECOVER_AT_OFFSET, 0, -8 },
	};
	static const uint8_t code[] = { 0xff, 0x15, 0, 0, 0, 0, 0xff, 0x64, 0x24, 0xf0 };
	uint32_t start = cw_plan_here(frame->plan);

	_Static_assert(sizeof(code) == CW_TRAMPOLINE_CALL_BYTES + CW_TRAMPOLINE_JUMP_BYTES,
	               "as the hook expects");
	cw_plan_set_origin(frame->plan, patch->function->start);
	cw_frame_set_row(frame, &entry_row);
	cw_plan_emit(frame->plan, code, sizeof(code));
	cw_plan_link(frame->plan, start + 2, 0);
}

/* Gives the place of each instruction's copy. */
static void emit_displaced(struct cw_frame_writer *frame, const struct cw_entry_patch *patch,
                           uint32_t *places)
{
	const struct cw_instruction *all = patch->instructions.items,
				    *last = &all[patch->nr_displaced - 1];
	struct cw_plan_writer *writer = frame->plan;
	uint32_t links[FAR_BYTES] = { 0 };

	for (size_t i = 0; i < patch->nr_displaced; i++) {
		places[i] = cw_plan_here(writer);
		if (all[i].is_padding && *all[i].bytes != CW_TRAP_BYTE)
			continue;
		stand_for(frame, patch, all[i].address);
		if (cw_instruction_calls(&all[i]))
			cw_relocate_call_in_disguise(frame, &all[i]);
		else if (cw_instruction_jumps(&all[i]) &&
		         find_displaced(patch, all[i].target) < patch->nr_displaced)
			links[i] = cw_relocate_unlinked(writer, &all[i]);
		else
			cw_relocate(writer, &all[i]);
	}
	if (cw_instruction_goes_on(last) && !cw_instruction_calls(last)) {
		stand_for(frame, patch, end_of(last));
		cw_emit_jump_to_module(writer, end_of(last));
	}
	for (size_t i = 0; i < patch->nr_displaced; i++)
		if (links[i])
			cw_plan_link(writer, links[i],
			             places[find_displaced(patch, all[i].target)]);
}

void cw_entry_patch_emit(const struct cw_entry_patch *patch, struct cw_plan_writer *writer,
                         const struct cw_traced_function *traced)
{
	struct cw_frame_writer frame;
	uint32_t places[FAR_BYTES] = { 0 };

	cw_plan_align(writer, 16);
	cw_plan_emit(writer, traced, sizeof(*traced));
	cw_edit_jump(writer, patch->island ? patch->island : patch->entry, cw_plan_here(writer));
	if (patch->island)
		cw_edit_short_jump(writer, patch->entry, patch->island);
	cw_frame_begin(&frame, writer);
	emit_hook_call(&frame, patch);
	emit_displaced(&frame, patch, places);
	cw_frame_end(&frame);
	cw_vec_each(back, &patch->jumps) {
		uint64_t field = back->instruction.address + back->instruction.offset_at;
		uint32_t place = places[find_displaced(patch, back->instruction.target)];
		uint8_t to_island = (uint8_t)(back->island - end_of(&back->instruction));

		if (back->island) {
			cw_plan_edit(writer, field, &to_island, 1);
			cw_edit_jump(writer, back->island, place);
		} else {
			cw_plan_edit_to_place(writer, field, "", 0, place);
		}
	}
}

void cw_entry_patch_free(struct cw_entry_patch *patch)
{
	cw_vec_free(&patch->instructions);
	cw_vec_free(&patch->jumps);
}
