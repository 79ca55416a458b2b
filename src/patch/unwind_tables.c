#include "patch/unwind_tables.h"

#include <dwarf.h>

#define DATA_UNIT (-8)
#define RELATIVE (DW_EH_PE_pcrel | DW_EH_PE_sdata4)

static void put_signed(cw_buf *out, int64_t value)
{
	for (; value < -64 || value >= 64; value >>= 7)
		cw_vec_push(out, (uint8_t)(value | 0x80));
	cw_vec_push(out, (uint8_t)(value & 0x7f));
}

void cw_frame_begin(struct cw_frame_writer *writer, struct cw_plan_writer *plan)
{
	uint32_t here = cw_plan_here(plan);

	*writer = (struct cw_frame_writer){ .plan = plan, .frame.start = here, .at = here };
}

static void begin_change(struct cw_frame_writer *writer, uint8_t operation)
{
	cw_buf *program = &writer->frame.program;
	uint32_t distance = cw_plan_here(writer->plan) - writer->at;

	if (distance >= 64) {
		cw_vec_push(program, DW_CFA_advance_loc4);
		cw_buf_append(program, &distance, sizeof(distance));
	} else if (distance) {
		cw_vec_push(program, (uint8_t)(DW_CFA_advance_loc | distance));
	}
	writer->at += distance;
	cw_vec_push(program, operation);
}

static void set_register(struct cw_frame_writer *writer, unsigned number,
                         const struct cw_recovery *how)
{
	static const uint8_t operations[] = {
		[CW_RECOVER_UNCHANGED] = DW_CFA_same_value,
		[CW_RECOVER_UNDEFINED] = DW_CFA_undefined,
		[CW_RECOVER_AT_OFFSET] = DW_CFA_offset_extended_sf,
		[CW_RECOVER_OFFSET] = DW_CFA_val_offset_sf,
		[CW_RECOVER_REGISTER] = DW_CFA_register,
		[CW_RECOVER_AT_EXPRESSION] = DW_CFA_expression,
		[CW_RECOVER_EXPRESSION] = DW_CFA_val_expression,
	};
	cw_buf *program = &writer->frame.program;

	begin_change(writer, operations[how->kind]);
	cw_buf_varint(program, number);
	if (how->kind == CW_RECOVER_AT_OFFSET || how->kind == CW_RECOVER_OFFSET)
		put_signed(program, how->offset / DATA_UNIT);
	else if (how->kind == CW_RECOVER_REGISTER)
		cw_buf_varint(program, how->number);
	else if (how->kind >= CW_RECOVER_AT_EXPRESSION)
		cw_buf_blob(program, how->expression, (size_t)how->offset);
}

void cw_frame_set_row(struct cw_frame_writer *writer, const struct cw_cfi_row *row)
{
	cw_buf *program = &writer->frame.program;

	if (!cw_recoveries_are_equal(&row->cfa, &writer->row.cfa) &&
	    row->cfa.kind == CW_RECOVER_EXPRESSION) {
		begin_change(writer, DW_CFA_def_cfa_expression);
		cw_buf_blob(program, row->cfa.expression, (size_t)row->cfa.offset);
	} else if (!cw_recoveries_are_equal(&row->cfa, &writer->row.cfa)) {
		begin_change(writer, DW_CFA_def_cfa);
		cw_buf_varint(program, row->cfa.number);
		cw_buf_varint(program, (uint32_t)row->cfa.offset);
	}
	for (unsigned number = 0; number < CW_NR_REGISTERS; number++)
		if (!cw_recoveries_are_equal(&row->registers[number],
		                             &writer->row.registers[number]))
			set_register(writer, number, &row->registers[number]);
	writer->row = *row;
}

void cw_frame_adjust(struct cw_frame_writer *writer, int32_t bytes)
{
	struct cw_cfi_row row = writer->row;

	if (row.cfa.kind == CW_RECOVER_REGISTER && row.cfa.number == CW_REG_SP)
		row.cfa.offset += bytes;
	cw_frame_set_row(writer, &row);
}

void cw_frame_end(struct cw_frame_writer *writer)
{
	writer->frame.end = cw_plan_here(writer->plan);
	cw_vec_push(&writer->plan->frames, writer->frame);
}

/* An entry begins with its length, which is known at its end. */
static void end_entry(struct cw_plan_writer *writer, uint32_t start)
{
	while (cw_plan_here(writer) % 8)
		cw_vec_push(&writer->code, DW_CFA_nop);
	cw_plan_link(writer, start, cw_plan_here(writer));
}

static uint32_t emit_common_entry(struct cw_plan_writer *writer, const struct cw_plan_frame *frame)
{
	const char *letters = frame->personality ? "zPLR" : "zR";
	const uint8_t units[] = { 1, DATA_UNIT & 0x7f, CW_REG_PC, frame->personality ? 7 : 1 };
	uint32_t start = cw_plan_here(writer);

	cw_plan_emit(writer, (uint8_t[]){ 0, 0, 0, 0, 0, 0, 0, 0, 1 }, 9);
	cw_plan_emit(writer, letters, strlen(letters) + 1);
	cw_plan_emit(writer, units, sizeof(units));
	if (frame->personality) {
		cw_vec_push(&writer->code,
		            RELATIVE | (frame->personality_is_indirect ? DW_EH_PE_indirect : 0));
		/* DWARF counts from a field's start. */
		cw_plan_emit_to_module(writer, frame->personality + 4);
		cw_vec_push(&writer->code, RELATIVE);
	}
	cw_vec_push(&writer->code, RELATIVE);
	end_entry(writer, start);
	return start;
}

static uint32_t emit_entry(struct cw_plan_writer *writer, const struct cw_plan_frame *frame,
                           uint32_t common)
{
	uint32_t start = cw_plan_here(writer);

	cw_plan_emit_32(writer, 0);
	cw_plan_emit_32(writer, cw_plan_here(writer) - common);
	cw_plan_emit_32(writer, frame->start - cw_plan_here(writer));
	cw_plan_emit_32(writer, frame->end - frame->start);
	cw_vec_push(&writer->code, frame->personality ? 4 : 0);
	if (frame->personality)
		cw_plan_emit_32(writer, frame->lsda ? frame->lsda - cw_plan_here(writer) : 0);
	cw_plan_emit(writer, frame->program.items, frame->program.count);
	end_entry(writer, start);
	return start;
}

uint32_t cw_plan_emit_unwind_tables(struct cw_plan_writer *writer)
{
	static const uint8_t encodings[] = { 1, RELATIVE, DW_EH_PE_udata4,
		                             DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	struct cw_map commons = { 0 };
	cw_u32_vec index = { 0 };

	cw_plan_align(writer, 8);

	uint32_t first = cw_plan_here(writer);

	cw_vec_each(frame, &writer->frames) {
		if (!cw_map_get(&commons, frame->personality))
			cw_map_put(&commons, frame->personality,
			           emit_common_entry(writer, frame) + 1);
		cw_vec_push(&index, frame->start);

		uint32_t entry = emit_entry(writer, frame,
		                            (uint32_t)cw_map_get(&commons, frame->personality) - 1);

		cw_vec_push(&index, entry);
	}
	cw_plan_emit_32(writer, 0);

	uint32_t header = cw_plan_here(writer);

	cw_plan_emit(writer, encodings, sizeof(encodings));
	cw_plan_emit_32(writer, first - cw_plan_here(writer));
	cw_plan_emit_32(writer, (uint32_t)writer->frames.count);
	cw_vec_each(place, &index)
		cw_plan_emit_32(writer, *place - header);
	cw_vec_free(&index);
	cw_map_free(&commons);
	return header;
}
