#include "coverage/exception_table.h"

#include <dwarf.h>

#include "unwind/leb.h"

#define RELATIVE (DW_EH_PE_pcrel | DW_EH_PE_sdata4)
#define MAX_ACTIONS 1024

/* A cursor that knows the address that it is at. */
struct reader {
	struct cw_cursor in;
	uint64_t origin; /* the address, less the pointer */
};

static struct reader reader_at(const struct cw_code *code, uint64_t address)
{
	struct cw_cursor in = cw_code_bytes(code, address);

	return (struct reader){ in, address - (uintptr_t)in.at };
}

static uint64_t address_of(const struct reader *reader)
{
	return reader->origin + (uintptr_t)reader->in.at;
}

static uint64_t read_pointer(struct reader *reader, uint8_t encoding)
{
	return cw_cfi_read_pointer(&reader->in, encoding, address_of(reader));
}

bool cw_exception_table_read(struct cw_exception_table *table, const struct cw_code *code,
                             uint64_t function)
{
	*table = (struct cw_exception_table){ 0 };
	if (!cw_cfi_find_handlers(&code->tables, function, &table->handlers))
		return false;
	if (!table->handlers.table)
		return true;

	struct reader reader = reader_at(code, table->handlers.table);
	uint8_t encoding = (uint8_t)cw_read_fixed(&reader.in, 1);
	uint64_t start = table->handlers.function_start;

	table->handler_base = encoding == DW_EH_PE_omit ? start : read_pointer(&reader, encoding);
	table->type_encoding = (uint8_t)cw_read_fixed(&reader.in, 1);
	if (table->type_encoding != DW_EH_PE_omit) {
		table->types_end = cw_read_varint(&reader.in);
		table->types_end += address_of(&reader);
	}
	encoding = (uint8_t)cw_read_fixed(&reader.in, 1);
	table->actions = cw_read_varint(&reader.in);
	table->actions += address_of(&reader);
	while (address_of(&reader) < table->actions && !reader.in.failed) {
		struct cw_guarded_range range = { start + read_pointer(&reader, encoding) };

		range.end = range.start + read_pointer(&reader, encoding);
		range.handler = read_pointer(&reader, encoding);
		range.action = cw_read_varint(&reader.in);
		cw_vec_push(&table->ranges, range);
	}
	return !reader.in.failed;
}

void cw_exception_table_free(struct cw_exception_table *table)
{
	cw_vec_free(&table->ranges);
}

/* What follows the ranges has no stated length, so it is found from what they refer to. */
struct usage {
	uint64_t end, nr_types;
};

static void follow_specification(const struct cw_code *code, uint64_t address, struct usage *usage)
{
	struct reader reader = reader_at(code, address);

	for (uint64_t type; (type = cw_read_varint(&reader.in));)
		usage->nr_types = CW_MAX(usage->nr_types, type);
	usage->end = CW_MAX(usage->end, address_of(&reader));
}

static void follow_actions(const struct cw_exception_table *table, const struct cw_code *code,
                           uint64_t address, struct usage *usage)
{
	for (int64_t step = 1, left = MAX_ACTIONS; step && left--;) {
		struct reader reader = reader_at(code, address);
		int64_t filter = cw_read_sleb(&reader.in);

		address = address_of(&reader);
		step = cw_read_sleb(&reader.in);
		address += (uint64_t)step;
		usage->end = CW_MAX(usage->end, address_of(&reader));
		if (filter < 0)
			follow_specification(code, table->types_end - (uint64_t)filter - 1, usage);
		else
			usage->nr_types = CW_MAX(usage->nr_types, (uint64_t)filter);
	}
}

/* Of a fixed size, so that it can be filled in later. */
static void put_wide_varint(uint8_t *out, uint32_t value)
{
	for (int i = 0; i < 4; i++, value >>= 7)
		out[i] = (uint8_t)((value & 0x7f) | (i < 3 ? 0x80 : 0));
}

/* Copies the actions, types and specifications. Types that are relative get new distances. */
static void emit_tail(const struct cw_exception_table *table, struct cw_plan_writer *writer,
                      struct usage usage)
{
	struct reader reader = reader_at(writer->module, table->actions);
	bool is_relative = (table->type_encoding & ~DW_EH_PE_indirect) == RELATIVE;

	for (uint64_t at; (at = address_of(&reader)) < usage.end;) {
		if (!is_relative || at >= table->types_end ||
		    at + 4 * usage.nr_types < table->types_end) {
			cw_vec_push(&writer->code, (uint8_t)cw_read_fixed(&reader.in, 1));
			continue;
		}

		uint64_t type = read_pointer(&reader, RELATIVE);

		if (type)
			cw_plan_emit_to_module(writer, type + 4);
		else
			cw_plan_emit_32(writer, 0);
	}
}

void cw_exception_table_emit(const struct cw_exception_table *table, struct cw_plan_writer *writer,
                             struct cw_plan_frame *frame)
{
	struct usage usage = { CW_MAX(table->actions, table->types_end) };
	struct cw_cursor tail = cw_code_bytes(writer->module, table->actions);
	cw_buf ranges = { 0 };

	cw_vec_each(range, &table->ranges)
		if (range->action)
			follow_actions(table, writer->module, table->actions + range->action - 1,
			               &usage);
	if (usage.end - table->actions + 4 > cw_cursor_left(&tail) ||
	    (table->types_end && (table->type_encoding & ~DW_EH_PE_indirect) != RELATIVE &&
	     (table->type_encoding & DW_EH_PE_pcrel || !writer->module->is_fixed)))
		return;
	cw_vec_each(range, &table->ranges) {
		cw_buf_varint(&ranges, range->start);
		cw_buf_varint(&ranges, range->end - range->start);
		cw_buf_varint(&ranges, range->handler);
		cw_buf_varint(&ranges, range->action);
	}
	frame->personality = table->handlers.personality;
	frame->personality_is_indirect = table->handlers.personality_is_indirect;
	frame->lsda = cw_plan_here(writer);
	cw_vec_push(&writer->code, RELATIVE);
	cw_plan_emit_to_module(writer, table->handler_base + 4);
	cw_vec_push(&writer->code, table->type_encoding);
	if (table->types_end)
		cw_plan_emit_32(writer, 0);

	uint32_t after_header = cw_plan_here(writer);

	cw_vec_push(&writer->code, DW_EH_PE_uleb128);
	cw_buf_blob(&writer->code, ranges.items, ranges.count);
	if (table->types_end)
		put_wide_varint(writer->code.items + after_header - 4,
		                cw_plan_here(writer) - after_header +
		                        (uint32_t)(table->types_end - table->actions));
	emit_tail(table, writer, usage);
	cw_vec_free(&ranges);
}
