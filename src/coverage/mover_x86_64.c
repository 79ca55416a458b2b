#include "coverage/mover.h"

#include "coverage/exception_table.h"
#include "coverage/flags.h"
#include "patch/relocate.h"

#define FUNCTION_ALIGNMENT 16u
#define RED_ZONE_BYTES 128

struct link {
	uint32_t at, target;
};

struct mover {
	struct cw_survey *survey;
	struct cw_plan_writer *writer;
	cw_moved_blocks *blocks;
	uint32_t first_counter;
	struct cw_map places; /* plus 1, by the address at which control can arrive */
	CW_VEC(struct link) links;
	CW_VEC(struct link) kept_calls; /* `at` is an address here */

	/* Of the part that is being moved. */
	const struct cw_surveyed *part;
	cw_instructions instructions;
	cw_u32_vec starts; /* each instruction's place, and then the end */
	struct cw_frame_writer frame;
	struct cw_cfi_row row;
};

#define EMIT(writer, ...) \
	cw_plan_emit(writer, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void emit_increment(struct mover *mover)
{
	EMIT(mover->writer, 0x65, 0x48, 0xff, 0x04, 0x25); /* incq %gs:offset */
	cw_plan_emit_32(mover->writer, (mover->first_counter + (uint32_t)mover->blocks->count - 1) *
	                                       (uint32_t)sizeof(uint64_t));
}

/* Several times faster than pushf and popf. */
static void emit_increment_keeping_flags(struct mover *mover)
{
	struct cw_plan_writer *writer = mover->writer;

	EMIT(writer, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
	cw_frame_adjust(&mover->frame, RED_ZONE_BYTES);
	EMIT(writer, 0x50); /* push %rax */
	cw_frame_adjust(&mover->frame, 8);
	EMIT(writer, 0x9f, 0x0f, 0x90, 0xc0); /* lahf; seto %al */
	emit_increment(mover);
	EMIT(writer, 0x04, 0x7f, 0x9e, 0x58); /* add $127, %al; sahf; pop %rax */
	cw_frame_adjust(&mover->frame, -8);
	EMIT(writer, 0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0); /* lea 128(%rsp), %rsp */
	cw_frame_adjust(&mover->frame, -RED_ZONE_BYTES);
}

static void link_to(struct mover *mover, uint32_t at, uint64_t target)
{
	cw_vec_push(&mover->links, (struct link){ at, (uint32_t)target });
}

static void emit_jump(struct mover *mover, uint64_t target)
{
	if (cw_survey_moves(mover->survey, target))
		link_to(mover, cw_emit_jump_unlinked(mover->writer), target);
	else
		cw_emit_jump_to_module(mover->writer, target);
}

static void emit_call(struct mover *mover, const struct cw_instruction *call)
{
	if (!(*cw_marks_at(mover->survey, call->address) & CW_MARK_KEPT_CALL)) {
		cw_relocate_call_in_disguise(&mover->frame, call);
		cw_frame_set_row(&mover->frame, &mover->row);
		return;
	}
	cw_emit_jump_to_module(mover->writer, call->address);
	if (call->flow == CW_FLOW_CALL && call->size == CW_JUMP_BYTES &&
	    cw_survey_moves(mover->survey, call->target))
		cw_vec_push(&mover->kept_calls,
		            (struct link){ (uint32_t)call->address, (uint32_t)call->target });
}

static void emit_instruction(struct mover *mover, const struct cw_instruction *instruction)
{
	if (cw_instruction_calls(instruction))
		emit_call(mover, instruction);
	else if (cw_instruction_jumps(instruction) &&
	         cw_survey_moves(mover->survey, instruction->target))
		link_to(mover, cw_relocate_unlinked(mover->writer, instruction),
		        instruction->target);
	else if (!instruction->is_padding || *instruction->bytes == CW_TRAP_BYTE)
		cw_relocate(mover->writer, instruction);
}

static void begin_instruction(struct mover *mover, const struct cw_instruction *instruction)
{
	struct cw_cfi_row row;

	cw_vec_push(&mover->starts, cw_plan_here(mover->writer));
	cw_plan_set_origin(mover->writer, instruction->address);
	if (instruction->address >= mover->row.end &&
	    cw_cfi_find_row(&mover->survey->code->tables, instruction->address, &row)) {
		mover->row = row;
		cw_frame_set_row(&mover->frame, &row);
	}
}

static bool ends_block(const struct mover *mover, const struct cw_instruction *instruction)
{
	return instruction->flow != CW_FLOW_NEXT ||
	       instruction == cw_vec_last(&mover->instructions) ||
	       *cw_marks_at(mover->survey, instruction[1].address) & CW_MARKS_OF_ARRIVAL;
}

/* Padding is no block, unless a jump leads to it: unoptimised code has a `nop` for some lines. */
static bool is_counted(const struct mover *mover, const struct cw_instruction *first,
                       const struct cw_instruction *last)
{
	bool is_first = first == mover->instructions.items;
	bool follows = !is_first && cw_instruction_goes_on(first - 1);

	if (is_first && !mover->part->parent)
		return true;
	if (!mover->survey->counts_blocks || mover->part->extent != CW_MOVES_ALL)
		return false;
	for (const struct cw_instruction *at = first; at <= last; at++)
		if (!at->is_padding)
			return true;
	return *cw_marks_at(mover->survey, first->address) &
	               (CW_MARK_TARGET | CW_MARK_POINTED_AT) ||
	       (follows && first->size == 1);
}

static void emit_block(struct mover *mover, const struct cw_instruction *first,
                       const struct cw_instruction *last)
{
	const struct cw_instruction *spot = first;
	bool counts = is_counted(mover, first, last);

	if (first == mover->instructions.items ||
	    *cw_marks_at(mover->survey, first->address) & CW_MARKS_OF_ARRIVAL)
		cw_map_put(&mover->places, first->address, cw_plan_here(mover->writer) + 1);
	if (counts)
		cw_vec_push(mover->blocks, (struct cw_moved_block){ mover->part, first->address,
		                                                    last->address + last->size });
	while (counts && spot <= last &&
	       cw_flags_are_live(mover->survey, spot, cw_vec_last(&mover->instructions) + 1))
		spot++;
	for (const struct cw_instruction *at = first; at <= last; at++) {
		begin_instruction(mover, at);
		if (counts && at == spot)
			emit_increment(mover);
		else if (counts && at == first && spot > last)
			emit_increment_keeping_flags(mover);
		emit_instruction(mover, at);
	}
}

/* In the frame: of the first instruction that is not before the address. */
static uint64_t offset_of(const struct mover *mover, uint64_t address)
{
	return mover->starts.items[cw_vec_count_up_to(&mover->instructions, address, address - 1)] -
	       mover->frame.frame.start;
}

static void end_frame(struct mover *mover)
{
	struct cw_exception_table table;

	if (!mover->row.end) {
		cw_vec_free(&mover->frame.frame.program);
		return;
	}
	cw_frame_end(&mover->frame);
	if (cw_exception_table_read(&table, mover->survey->code, mover->part->function->start) &&
	    table.handlers.table) {
		cw_vec_each(range, &table.ranges) {
			range->start = offset_of(mover, range->start);
			range->end = offset_of(mover, range->end);
		}
		cw_exception_table_emit(&table, mover->writer, cw_vec_last(&mover->writer->frames));
	}
	cw_exception_table_free(&table);
}

static void move_part(struct mover *mover, const struct cw_surveyed *part)
{
	mover->part = part;
	mover->starts.count = mover->row.end = 0;
	cw_code_decode(mover->survey->code, part->function->start, cw_moved_end(part),
	               &mover->instructions);
	cw_plan_align(mover->writer, FUNCTION_ALIGNMENT);
	cw_frame_begin(&mover->frame, mover->writer);

	const struct cw_instruction *first = mover->instructions.items;

	cw_vec_each(instruction, &mover->instructions) {
		if (ends_block(mover, instruction)) {
			emit_block(mover, first, instruction);
			first = instruction + 1;
		}
	}
	if (cw_instruction_goes_on(first - 1) && !cw_instruction_calls(first - 1))
		emit_jump(mover, cw_moved_end(part));
	cw_vec_push(&mover->starts, cw_plan_here(mover->writer));
	end_frame(mover);
}

static uint32_t place_of(const struct mover *mover, uint64_t address)
{
	return (uint32_t)cw_map_get(&mover->places, address) - 1;
}

void cw_move_code(struct cw_survey *survey, const cw_doors *doors, uint32_t first_counter,
                  struct cw_plan_writer *writer, cw_moved_blocks *blocks)
{
	struct mover mover = { survey, writer, blocks, first_counter };

	cw_vec_each(whole, &survey->functions)
		for (const struct cw_surveyed *part = whole; !whole->parent && part && part->extent;
		     part = part->next_fragment)
			move_part(&mover, part);
	cw_vec_each(link, &mover.links)
		cw_plan_link(writer, link->at, place_of(&mover, link->target));
	cw_vec_each(call, &mover.kept_calls)
		cw_plan_edit_to_place(writer, call->at, cw_code_bytes(survey->code, call->at).at, 1,
		                      place_of(&mover, call->target));
	cw_vec_each(door, doors)
		cw_door_edit(writer, door, place_of(&mover, door->address));
	cw_map_free(&mover.places);
	cw_vec_free(&mover.links);
	cw_vec_free(&mover.kept_calls);
	cw_vec_free(&mover.instructions);
	cw_vec_free(&mover.starts);
}
