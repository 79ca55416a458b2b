#include "patch/plan_writer.h"

#include "patch/relocate.h"
#include "patch/unwind_tables.h"

void cw_plan_emit(struct cw_plan_writer *writer, const void *bytes, size_t size)
{
	cw_buf_append(&writer->code, bytes, size);
}

void cw_plan_emit_32(struct cw_plan_writer *writer, uint32_t value)
{
	cw_plan_emit(writer, &value, sizeof(value));
}

void cw_plan_align(struct cw_plan_writer *writer, uint32_t unit)
{
	while (cw_plan_here(writer) % unit)
		cw_vec_push(&writer->code, CW_TRAP_BYTE);
}

void cw_plan_emit_to_module(struct cw_plan_writer *writer, uint64_t address)
{
	uint32_t at = cw_plan_here(writer);

	cw_vec_push(&writer->fixups, (struct cw_plan_fixup){ at, CW_FIXUP_TO_MODULE });
	cw_plan_emit_32(writer, (uint32_t)address - (at + 4));
}

void cw_plan_emit_value(struct cw_plan_writer *writer, size_t size, unsigned value, uint32_t addend)
{
	uint64_t wide = addend;

	cw_vec_push(&writer->fixups,
	            (struct cw_plan_fixup){ cw_plan_here(writer),
	                                    size == 4 ? CW_FIXUP_VALUE_32 : CW_FIXUP_VALUE_64,
	                                    (uint16_t)value });
	cw_plan_emit(writer, &wide, size);
}

void cw_plan_link(struct cw_plan_writer *writer, uint32_t at, uint32_t place)
{
	uint32_t distance = place - (at + 4);

	memcpy(writer->code.items + at, &distance, sizeof(distance));
}

void cw_plan_set_origin(struct cw_plan_writer *writer, uint64_t address)
{
	if (writer->origins.count && cw_vec_last(&writer->origins)->at == cw_plan_here(writer))
		writer->origins.count--;
	cw_vec_push(&writer->origins,
	            (struct cw_plan_origin){ cw_plan_here(writer), (uint32_t)address });
}

void cw_plan_edit(struct cw_plan_writer *writer, uint64_t address, const void *bytes, size_t size)
{
	struct cw_plan_edit edit = { .address = (uint32_t)address, .size = (uint8_t)size };
	struct cw_cursor old = cw_code_bytes(writer->module, address);

	memcpy(edit.old_bytes, old.at, CW_MIN(size, cw_cursor_left(&old)));
	memcpy(edit.new_bytes, bytes, size);
	cw_vec_push(&writer->edits, edit);
}

void cw_plan_edit_to_place(struct cw_plan_writer *writer, uint64_t address, const void *bytes,
                           size_t size, uint32_t place)
{
	uint32_t distance = place - (uint32_t)(address + size + 4);
	uint8_t whole[CW_MAX_EDIT_BYTES];

	memcpy(mempcpy(whole, bytes, size), &distance, sizeof(distance));
	cw_plan_edit(writer, address, whole, size + sizeof(distance));
	cw_vec_last(&writer->edits)->leads_to_new_code = true;
}

static struct cw_plan_part add_part(cw_buf *plan, const void *items, size_t bytes)
{
	struct cw_plan_part part = { (uint32_t)cw_round_up(plan->count, 8), (uint32_t)bytes };

	cw_vec_at(plan, part.offset - 1);
	cw_buf_append(plan, items, bytes);
	return part;
}

#define MOVE_PART(plan, vec)                                                                 \
	({                                                                                   \
		struct cw_plan_part part_ =                                                  \
			add_part(plan, (vec)->items, (vec)->count * CW_VEC_ITEM_BYTES(vec)); \
		cw_vec_free(vec);                                                            \
		part_;                                                                       \
	})

cw_buf cw_plan_finish(struct cw_plan_writer *writer)
{
	struct cw_plan header = { .eh_frame_hdr = cw_plan_emit_unwind_tables(writer),
		                  .module_start = UINT32_MAX,
		                  .uses_counters = writer->uses_counters };
	cw_buf plan = { 0 };

	cw_vec_each(segment, &writer->module->segments) {
		header.module_start = CW_MIN(header.module_start, (uint32_t)segment->start);
		header.module_end = CW_MAX(header.module_end, (uint32_t)segment->memory_end);
	}
	cw_buf_append(&plan, &header, sizeof(header));
	header.code = MOVE_PART(&plan, &writer->code);
	header.fixups = MOVE_PART(&plan, &writer->fixups);
	header.edits = MOVE_PART(&plan, &writer->edits);
	header.origins = MOVE_PART(&plan, &writer->origins);
	header.payload = MOVE_PART(&plan, &writer->payload);
	memcpy(plan.items, &header, sizeof(header));
	cw_vec_each(frame, &writer->frames)
		cw_vec_free(&frame->program);
	cw_vec_free(&writer->frames);
	return plan;
}
