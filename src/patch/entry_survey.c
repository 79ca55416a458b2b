#include "patch/entry_survey.h"

#include "patch/return_address.h"

/* An entry mark and a jump, for which a short function may need its own padding. */
#define RESERVED_ENTRY_BYTES 9u
/* A table is taken to have ended after this many entries that lead out of the function. */
#define MAX_FOREIGN_ENTRIES 64u
/* Of -finstrument-functions. */
#define ENTRY_HOOK "__cyg_profile_func_enter"

/* A jump from one function to another, by their places in the list. */
struct edge {
	size_t from, to;
};

struct pass {
	struct cw_entry_survey *survey;
	const struct cw_code_function *function;
	struct cw_function_facts *facts;
	cw_instructions instructions, gap;
	CW_VEC(struct edge) edges;
};

static void mark(struct cw_entry_survey *survey, uint64_t address, enum cw_byte_use use)
{
	if (address >= survey->start && address < survey->end)
		survey->bytes[address - survey->start] |= use;
}

bool cw_may_be_entry(const struct cw_code *code, uint64_t address)
{
	struct cw_cfi_row row;

	return !cw_cfi_find_row(&code->tables, address, &row) ||
	       (row.cfa.kind == CW_RECOVER_REGISTER && row.cfa.number == CW_REG_SP &&
	        row.cfa.offset == 8 && row.registers[CW_REG_PC].kind == CW_RECOVER_AT_OFFSET);
}

static void note_jump(struct pass *pass, const struct cw_instruction *jump)
{
	struct cw_entry_survey *survey = pass->survey;
	const struct cw_code_function *from = pass->function,
				      *first = survey->code->functions.items;
	const struct cw_code_function *to =
		jump->target >= from->start && jump->target < from->end
			? from
			: cw_code_function_at(survey->code, jump->target);
	bool is_own = to && cw_code_function_is_part(from, to);

	mark(survey, jump->target, is_own ? CW_BYTE_JUMPED_TO : CW_BYTE_PINNED);
	pass->facts->has_loop |= to == from && jump->target <= jump->address;
	if (is_own && jump->target - to->start < CW_SURVEYED_ENTRY_BYTES)
		cw_vec_push(&survey->jumps,
		            (struct cw_jump){ (uint32_t)jump->target, (uint32_t)jump->address });
	if (!to || is_own)
		return;
	cw_vec_push(&pass->edges, (struct edge){ (size_t)(from - first), (size_t)(to - first) });
	if (jump->target == to->start && !to->is_fragment &&
	    !cw_may_be_entry(survey->code, jump->address))
		survey->functions[to - first].is_jumped_into = true;
}

static void note_use_of_address(struct cw_entry_survey *survey, uint64_t address)
{
	if (address < survey->start || address >= survey->end)
		return;

	const struct cw_code_function *function = cw_code_function_at(survey->code, address);

	mark(survey, address, CW_BYTE_PINNED);
	if (function && function->start == address)
		survey->functions[function - survey->code->functions.items].is_called = true;
}

/* Its entries are addresses, or distances from the table. To pin too much does little harm. */
static void pin_table(struct pass *pass, uint64_t table, size_t entry_bytes)
{
	struct cw_cursor in = cw_code_bytes(pass->survey->code, table);

	for (size_t nr_foreign = 0; nr_foreign < MAX_FOREIGN_ENTRIES; nr_foreign++) {
		uint64_t entry = cw_read_fixed(&in, entry_bytes);
		uint64_t target = entry_bytes == 8 ? entry : table + (uint64_t)(int32_t)entry;

		if (in.failed || target < pass->survey->start || target >= pass->survey->end)
			return;
		if (target >= pass->function->start && target < pass->function->limit) {
			mark(pass->survey, target, CW_BYTE_PINNED);
			nr_foreign = 0;
		}
	}
}

static void pin_tables(struct pass *pass)
{
	cw_vec_each(instruction, &pass->instructions) {
		if (instruction->takes_address && instruction->target) {
			pin_table(pass, instruction->target, 4);
			pin_table(pass, instruction->target, 8);
		} else if (pass->survey->code->is_fixed) {
			pin_table(pass,
			          instruction->has_index ? (uint64_t)instruction->displacement
			                                 : instruction->immediate,
			          8);
		}
	}
}

static void note_import(struct pass *pass, const struct cw_instruction *instruction)
{
	const char *name = cw_code_import_of(pass->survey->code, instruction);

	if (!name)
		return;
	if (!cw_instruction_calls(instruction))
		pass->facts->uses_return_address |= cw_import_uses_return_address(name);
	else if (!strcmp(name, ENTRY_HOOK))
		pass->survey->has_instrumented = pass->facts->is_instrumented = true;
	else
		pass->facts->uses_return_address |= cw_import_uses_return_address_of_caller(name);
}

static void note_references(struct pass *pass, bool imports_hooks)
{
	struct cw_entry_survey *survey = pass->survey;
	bool has_table = false;

	cw_vec_each(instruction, &pass->instructions) {
		bool leaves = instruction->target && (instruction->target < pass->function->start ||
		                                      instruction->target >= pass->function->end);

		pass->facts->nr_instructions += !instruction->is_padding;
		has_table |= instruction->flow == CW_FLOW_INDIRECT_JUMP && !instruction->target;
		if (cw_instruction_jumps(instruction))
			note_jump(pass, instruction);
		else if (instruction->flow == CW_FLOW_CALL || instruction->takes_address)
			note_use_of_address(survey, instruction->target);
		else if (survey->code->is_fixed)
			note_use_of_address(survey, instruction->immediate);
		if (leaves && instruction->flow != CW_FLOW_NEXT &&
		    (imports_hooks || !cw_instruction_calls(instruction)))
			note_import(pass, instruction);
	}
	if (has_table)
		pin_tables(pass);
}

/* Inside a function it must end as alignment does, for a lone nop may be a landing pad. */
static void note_padding(struct pass *pass)
{
	const struct cw_instruction *all = pass->instructions.items;
	size_t count = pass->instructions.count;

	for (size_t i = 0; i < count; i++) {
		if (cw_instruction_goes_on(&all[i]) || all[i].flow == CW_FLOW_STOP)
			continue;

		uint64_t start = all[i].address + all[i].size, end = start;

		while (i + 1 < count && all[i + 1].is_padding)
			end += all[++i].size;
		if (start < pass->function->end && end % 8)
			continue;
		for (start = CW_MAX(start, pass->function->start + RESERVED_ENTRY_BYTES);
		     start < end; start++)
			mark(pass->survey, start, CW_BYTE_SPARE);
	}
}

/* Assembly may run on into the next symbol. Only unwind tables can show that to be a tail call. */
static void note_fall_through(struct pass *pass)
{
	const struct cw_code *code = pass->survey->code;
	const struct cw_code_function *next = pass->function + 1;
	const struct cw_instruction *last = pass->instructions.items + pass->instructions.count;
	struct cw_cfi_row row;

	while (last > pass->instructions.items && last[-1].is_padding)
		last--;
	if (last > pass->instructions.items && last[-1].flow <= CW_FLOW_BRANCH &&
	    next < code->functions.items + code->functions.count &&
	    next->start == pass->function->limit &&
	    !cw_cfi_find_row(&code->tables, next->start, &row))
		pass->facts[1].is_jumped_into = true;
}

static void survey_function(struct pass *pass, bool imports_hooks)
{
	const struct cw_code *code = pass->survey->code;
	const struct cw_code_function *function = pass->function;

	pass->facts->is_undecodable =
		!cw_code_decode(code, function->start, function->end, &pass->instructions);
	note_references(pass, imports_hooks);
	pass->facts->uses_return_address |= cw_reads_return_address(code, &pass->instructions);
	cw_code_decode(code, function->end, function->limit, &pass->gap);
	cw_vec_each(instruction, &pass->gap) {
		/* Code that nothing lists. */
		mark(pass->survey, instruction->target, CW_BYTE_PINNED);
		cw_vec_push(&pass->instructions, *instruction);
	}
	if (pass->facts->is_undecodable)
		return;
	note_padding(pass);
	note_fall_through(pass);
}

static void spread_over_tail_calls(struct pass *pass)
{
	struct cw_function_facts *facts = pass->survey->functions;

	for (bool has_spread = true; has_spread;) {
		has_spread = false;
		cw_vec_each(edge, &pass->edges)
			if (facts[edge->to].uses_return_address &&
			    !facts[edge->from].uses_return_address)
				has_spread = facts[edge->from].uses_return_address = true;
	}
}

/* Padding that something leads into runs after all, from there on. */
static void keep_reached_padding(struct cw_entry_survey *survey)
{
	bool is_reached = false;

	for (uint8_t *use = survey->bytes; use < survey->bytes + (survey->end - survey->start);
	     use++) {
		is_reached = *use & CW_BYTE_SPARE && (is_reached || *use != CW_BYTE_SPARE);
		if (is_reached)
			*use ^= CW_BYTE_SPARE;
	}
}

static bool imports_any_hook(const struct cw_code *code)
{
	size_t position = 0;

	for (const struct cw_map_slot *slot; (slot = cw_map_next(&code->imports, &position));)
		if (!strcmp((const char *)slot->value, ENTRY_HOOK) ||
		    cw_import_uses_return_address_of_caller((const char *)slot->value))
			return true;
	return false;
}

static int by_target(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_jump *)left)->target,
	                ((const struct cw_jump *)right)->target);
}

void cw_entry_survey_take(struct cw_entry_survey *survey, const struct cw_code *code)
{
	bool imports_hooks = imports_any_hook(code);
	struct pass pass = { survey };

	*survey = (struct cw_entry_survey){ code, cw_alloc(code->functions.count + 1,
		                                           sizeof(*survey->functions)) };
	if (code->functions.count) {
		survey->start = code->functions.items[0].start;
		survey->end = cw_vec_last(&code->functions)->limit;
	}
	survey->bytes = cw_alloc(survey->end - survey->start + 1, 1);
	for (size_t i = 0; i < code->functions.count; i++) {
		pass.function = &code->functions.items[i];
		pass.facts = &survey->functions[i];
		survey_function(&pass, imports_hooks);
	}
	cw_vec_each(pointer, &code->pointers)
		note_use_of_address(survey, *pointer);
	spread_over_tail_calls(&pass);
	keep_reached_padding(survey);
	cw_vec_sort(&survey->jumps, by_target);
	cw_vec_free(&pass.instructions);
	cw_vec_free(&pass.gap);
	cw_vec_free(&pass.edges);
}

void cw_entry_survey_free(struct cw_entry_survey *survey)
{
	free(survey->functions);
	free(survey->bytes);
	cw_vec_free(&survey->jumps);
}

uint64_t cw_take_spare_bytes(struct cw_entry_survey *survey, uint64_t low, uint64_t high,
                             size_t size)
{
	size_t run = 0;

	for (uint64_t at = low; at < high + size; at++) {
		run = cw_use_of_byte(survey, at) == CW_BYTE_SPARE ? run + 1 : 0;
		if (run == size) {
			memset(survey->bytes + (at + 1 - size - survey->start), 0, size);
			return at + 1 - size;
		}
	}
	return 0;
}
