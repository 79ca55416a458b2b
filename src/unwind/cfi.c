#include "unwind/cfi.h"

#include <dwarf.h>

#include "unwind/leb.h"

#define MAX_REMEMBERED_ROWS 4

/* A function's entry (FDE), with what it takes from its common entry (CIE). */
struct entry {
	uint64_t start, end, code_unit;
	int64_t data_unit;
	uint8_t address_encoding;
	bool has_augmentation, is_signal_frame;
	struct cw_cursor common_program, program;
	uint8_t personality_encoding, handlers_encoding;
	struct cw_cursor personality, handlers; /* from their fields on; or zeroes */
};

struct machine {
	const struct entry *entry;
	struct cw_cfi_row *row;
	uint64_t location;
	struct cw_cfi_row initial, remembered[MAX_REMEMBERED_ROWS];
	size_t nr_remembered;
	struct cw_recovery ignored; /* stands for the registers that we do not follow */
};

static struct cw_cursor cursor_at(const struct cw_eh_frame *tables, const uint8_t *base,
                                  int64_t offset)
{
	uint64_t from_low = (uint64_t)(base - tables->low) + (uint64_t)offset;
	struct cw_cursor in = { tables->low, tables->high, false };

	cw_read_slice(&in, from_low);
	return in;
}

static uint64_t read_number(struct cw_cursor *in, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
		return cw_read_varint(in);
	case DW_EH_PE_sleb128:
		return (uint64_t)cw_read_sleb(in);
	case DW_EH_PE_udata2:
		return cw_read_fixed(in, 2);
	case DW_EH_PE_sdata2:
		return (uint64_t)cw_read_signed(in, 2);
	case DW_EH_PE_udata4:
		return cw_read_fixed(in, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)cw_read_signed(in, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cw_read_fixed(in, 8);
	default:
		return cw_cursor_fail(in);
	}
}

/*
 * Searches .eh_frame_hdr's table for the last function that starts at or before `pc`, or for the
 * one after that. Gives the start and the entry as offsets from the header.
 */
static bool search(const struct cw_eh_frame *tables, uint64_t pc, bool wants_next, int32_t found[2])
{
	if (!tables->hdr)
		return false;

	struct cw_cursor in = cursor_at(tables, tables->hdr, 0);
	uint64_t version = cw_read_fixed(&in, 1);
	uint8_t pointer_encoding = (uint8_t)cw_read_fixed(&in, 1);
	uint8_t count_encoding = (uint8_t)cw_read_fixed(&in, 1);

	if (version != 1 || cw_read_fixed(&in, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	read_number(&in, pointer_encoding);

	uint64_t first = 0, count = read_number(&in, count_encoding), total = count;
	int64_t wanted = (int64_t)(pc - tables->hdr_address);

	if (!count || count > cw_cursor_left(&in) / 8)
		return false;
	while (count > 1) {
		uint64_t half = count / 2;

		memcpy(found, in.at + (first + half) * 8, 4);
		first += found[0] <= wanted ? half : 0;
		count -= half;
	}
	memcpy(found, in.at + first * 8, 8);
	if (!wants_next || found[0] > wanted)
		return wants_next || found[0] <= wanted;
	if (++first < total)
		memcpy(found, in.at + first * 8, 8);
	return first < total;
}

uint64_t cw_cfi_function_start(const struct cw_eh_frame *tables, uint64_t pc)
{
	int32_t found[2];

	return search(tables, pc, false, found) ? tables->hdr_address + (uint64_t)(int64_t)found[0]
	                                        : 0;
}

static struct cw_cursor read_entry_body(struct cw_cursor in)
{
	uint64_t length = cw_read_fixed(&in, 4);

	return cw_read_slice(&in, length == UINT32_MAX ? cw_read_fixed(&in, 8) : length);
}

static void read_augmentation(struct entry *entry, const uint8_t *letters, struct cw_cursor data)
{
	for (; *letters; letters++) {
		if (*letters == 'R') {
			entry->address_encoding = (uint8_t)cw_read_fixed(&data, 1);
		} else if (*letters == 'P') {
			entry->personality_encoding = (uint8_t)cw_read_fixed(&data, 1);
			entry->personality = data;
			read_number(&data, entry->personality_encoding);
		} else if (*letters == 'L') {
			entry->handlers_encoding = (uint8_t)cw_read_fixed(&data, 1);
		} else if (*letters == 'S') {
			entry->is_signal_frame = true;
		}
	}
}

static bool read_common_entry(struct cw_cursor in, struct entry *entry)
{
	uint64_t id = cw_read_fixed(&in, 4), version = cw_read_fixed(&in, 1);
	const uint8_t *letters = in.at;

	while (cw_read_fixed(&in, 1))
		continue;
	entry->code_unit = cw_read_varint(&in);
	entry->data_unit = cw_read_sleb(&in);

	uint64_t return_register = version == 1 ? cw_read_fixed(&in, 1) : cw_read_varint(&in);

	if (in.failed || id || return_register != CW_REG_PC || (*letters && *letters != 'z'))
		return false;
	entry->has_augmentation = *letters;
	if (entry->has_augmentation)
		read_augmentation(entry, letters, cw_read_blob(&in));
	entry->common_program = in;
	return !in.failed;
}

static bool find_entry(const struct cw_eh_frame *tables, uint64_t pc, struct entry *entry)
{
	int32_t found[2];

	if (!search(tables, pc, false, found))
		return false;

	struct cw_cursor in = read_entry_body(cursor_at(tables, tables->hdr, found[1]));
	const uint8_t *link = in.at;
	int64_t distance = (int64_t)cw_read_fixed(&in, 4);

	*entry = (struct entry){ .start = tables->hdr_address + (uint64_t)(int64_t)found[0] };
	if (!distance ||
	    !read_common_entry(read_entry_body(cursor_at(tables, link, -distance)), entry))
		return false;
	read_number(&in, entry->address_encoding); /* the start, which the table gave */
	entry->end = entry->start + read_number(&in, entry->address_encoding);
	if (pc >= entry->end)
		return false;
	if (entry->has_augmentation)
		entry->handlers = cw_read_blob(&in);
	entry->program = in;
	return !in.failed;
}

bool cw_cfi_next_function(const struct cw_eh_frame *tables, uint64_t pc, uint64_t *start,
                          uint64_t *end)
{
	struct entry entry;
	int32_t found[2];

	if (!search(tables, pc - 1, true, found))
		return false;
	*start = tables->hdr_address + (uint64_t)(int64_t)found[0];
	*end = find_entry(tables, *start, &entry) ? entry.end : *start;
	return *start >= pc;
}

static struct cw_recovery *recovery_of(struct machine *machine, uint64_t number)
{
	return number < CW_NR_REGISTERS ? &machine->row->registers[number] : &machine->ignored;
}

static void restore(struct machine *machine, uint64_t number)
{
	if (number < CW_NR_REGISTERS)
		machine->row->registers[number] = machine->initial.registers[number];
}

static int32_t scale(const struct machine *machine, uint64_t factor)
{
	return (int32_t)(factor * (uint64_t)machine->entry->data_unit);
}

static uint8_t read_register(struct cw_cursor *in)
{
	uint64_t number = cw_read_varint(in);

	return (uint8_t)CW_MIN(number, UINT8_MAX);
}

static struct cw_recovery read_expression(struct cw_cursor *in, uint8_t kind)
{
	struct cw_cursor bytes = cw_read_blob(in);

	return (struct cw_recovery){ .kind = kind,
		                     .offset = (int32_t)CW_MIN(cw_cursor_left(&bytes), INT32_MAX),
		                     .expression = bytes.at };
}

/* The instructions that start with a register and say how to recover it. */
static bool run_register_instruction(struct machine *machine, uint8_t op, struct cw_cursor *in)
{
	struct cw_recovery *target = recovery_of(machine, cw_read_varint(in));
	struct cw_recovery how = { .kind = CW_RECOVER_AT_OFFSET };

	if (op == DW_CFA_val_offset || op == DW_CFA_val_offset_sf)
		how.kind = CW_RECOVER_OFFSET;
	switch (op) {
	case DW_CFA_offset_extended:
	case DW_CFA_val_offset:
		how.offset = scale(machine, cw_read_varint(in));
		break;
	case DW_CFA_offset_extended_sf:
	case DW_CFA_val_offset_sf:
		how.offset = scale(machine, (uint64_t)cw_read_sleb(in));
		break;
	case DW_CFA_undefined:
		how.kind = CW_RECOVER_UNDEFINED;
		break;
	case DW_CFA_same_value:
		how.kind = CW_RECOVER_UNCHANGED;
		break;
	case DW_CFA_register:
		how.kind = CW_RECOVER_REGISTER;
		how.number = read_register(in);
		break;
	case DW_CFA_expression:
		how = read_expression(in, CW_RECOVER_AT_EXPRESSION);
		break;
	case DW_CFA_val_expression:
		how = read_expression(in, CW_RECOVER_EXPRESSION);
		break;
	default:
		return false;
	}
	*target = how;
	return true;
}

static bool run_instruction(struct machine *machine, uint8_t op, struct cw_cursor *in)
{
	struct cw_recovery *cfa = &machine->row->cfa;

	if (op == DW_CFA_def_cfa || op == DW_CFA_def_cfa_sf || op == DW_CFA_def_cfa_register) {
		cfa->kind = CW_RECOVER_REGISTER;
		cfa->number = read_register(in);
	} else if (op == DW_CFA_def_cfa_offset || op == DW_CFA_def_cfa_offset_sf) {
		if (cfa->kind != CW_RECOVER_REGISTER)
			return false;
	}
	switch (op) {
	case DW_CFA_nop:
	case DW_CFA_def_cfa_register:
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		machine->location += cw_read_fixed(in, 1u << (op - DW_CFA_advance_loc1)) *
		                     machine->entry->code_unit;
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_offset:
		cfa->offset = (int32_t)cw_read_varint(in);
		return true;
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_offset_sf:
		cfa->offset = scale(machine, (uint64_t)cw_read_sleb(in));
		return true;
	case DW_CFA_def_cfa_expression:
		*cfa = read_expression(in, CW_RECOVER_EXPRESSION);
		return true;
	case DW_CFA_restore_extended:
		restore(machine, cw_read_varint(in));
		return true;
	case DW_CFA_remember_state:
		if (machine->nr_remembered == MAX_REMEMBERED_ROWS)
			return false;
		machine->remembered[machine->nr_remembered++] = *machine->row;
		return true;
	case DW_CFA_restore_state:
		if (!machine->nr_remembered)
			return false;
		*machine->row = machine->remembered[--machine->nr_remembered];
		return true;
	case DW_CFA_GNU_args_size:
		cw_read_varint(in);
		return true;
	default:
		return run_register_instruction(machine, op, in);
	}
}

static bool run_program(struct machine *machine, struct cw_cursor in, uint64_t pc)
{
	while (in.at < in.end && machine->location <= pc) {
		uint8_t op = *in.at++, operand = op & 0x3f;

		if ((op & 0xc0) == DW_CFA_advance_loc)
			machine->location += operand * machine->entry->code_unit;
		else if ((op & 0xc0) == DW_CFA_offset)
			*recovery_of(machine, operand) =
				(struct cw_recovery){ .kind = CW_RECOVER_AT_OFFSET,
				                      .offset =
				                              scale(machine, cw_read_varint(&in)) };
		else if ((op & 0xc0) == DW_CFA_restore)
			restore(machine, operand);
		else if (!run_instruction(machine, op, &in))
			return false;
	}
	return !in.failed;
}

bool cw_cfi_find_row(const struct cw_eh_frame *tables, uint64_t pc, struct cw_cfi_row *row)
{
	struct entry entry;
	struct machine machine;

	if (!find_entry(tables, pc, &entry))
		return false;
	*row = (struct cw_cfi_row){ .function_start = entry.start,
		                    .is_signal_frame = entry.is_signal_frame };
	machine.entry = &entry;
	machine.row = row;
	machine.location = entry.start;
	machine.nr_remembered = 0;
	machine.initial = *row;
	if (!run_program(&machine, entry.common_program, pc))
		return false;
	machine.initial = *row;

	bool is_read = run_program(&machine, entry.program, pc);

	row->end = machine.location > pc ? machine.location : entry.end;
	return is_read;
}

uint64_t cw_cfi_read_pointer(struct cw_cursor *in, uint8_t encoding, uint64_t address)
{
	uint64_t value = read_number(in, encoding);

	if (encoding & 0x70 & ~DW_EH_PE_pcrel)
		return cw_cursor_fail(in);
	return value && encoding & DW_EH_PE_pcrel ? address + value : value;
}

static uint64_t read_field(const struct cw_eh_frame *tables, struct cw_cursor *in, uint8_t encoding)
{
	return cw_cfi_read_pointer(in, encoding,
	                           tables->hdr_address + (uint64_t)(in->at - tables->hdr));
}

bool cw_cfi_find_handlers(const struct cw_eh_frame *tables, uint64_t pc,
                          struct cw_cfi_handlers *handlers)
{
	struct entry entry;

	*handlers = (struct cw_cfi_handlers){ 0 };
	if (!find_entry(tables, pc, &entry) || !entry.personality.at ||
	    !cw_cursor_left(&entry.handlers))
		return true;
	handlers->function_start = entry.start;
	handlers->table = read_field(tables, &entry.handlers, entry.handlers_encoding);
	handlers->personality = read_field(tables, &entry.personality, entry.personality_encoding);
	handlers->personality_is_indirect = entry.personality_encoding & DW_EH_PE_indirect;
	return !entry.handlers.failed && !entry.personality.failed;
}

void cw_cfi_frame_pointer_row(struct cw_cfi_row *row)
{
	*row = (struct cw_cfi_row){
		.cfa = { .kind = CW_RECOVER_REGISTER, .number = CW_REG_FP, .offset = 16 },
		.registers[CW_REG_PC] = { .kind = CW_RECOVER_AT_OFFSET, .offset = -8 },
		.registers[CW_REG_FP] = { .kind = CW_RECOVER_AT_OFFSET, .offset = -16 },
	};
}
