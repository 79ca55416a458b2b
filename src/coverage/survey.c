#include "coverage/survey.h"

#include "coverage/exception_table.h"
#include "coverage/flags.h"
#include "coverage/indirect_jumps.h"
#include "patch/relocate.h"

static const char holds_data[] = "it holds data, or bytes that are no instructions";

static bool is_within(const struct cw_surveyed *surveyed, uint64_t address)
{
	return surveyed && address >= surveyed->function->start &&
	       address < surveyed->function->end;
}

static void mark(struct cw_survey *survey, uint64_t address, enum cw_mark marks)
{
	if (cw_survey_has(survey, address))
		*cw_marks_at(survey, address) |= marks;
}

static void forbid(struct cw_surveyed *surveyed, const char *obstacle)
{
	surveyed->head_obstacle = surveyed->body_obstacle = obstacle;
}

static void note_call(struct cw_survey *survey, struct cw_surveyed *caller,
                      const struct cw_instruction *call)
{
	struct cw_surveyed *callee =
		call->flow == CW_FLOW_CALL ? cw_surveyed_at(survey, call->target) : NULL;
	uint64_t next = call->address + call->size;

	if (callee && (call->target != callee->function->start || callee->function->is_fragment))
		mark(survey, call->target, CW_MARK_POINTED_AT);
	if (!caller)
		return;
	cw_vec_push(&survey->calls, (struct cw_call_site){ (uint32_t)call->address, call->size });
	if (!cw_can_relocate_call_in_disguise(call))
		forbid(caller, "it makes a call that cannot be moved");
	if (next < caller->function->end) {
		mark(survey, next, CW_MARK_RETURN);
		if (callee && cw_flags_are_tested_first(call + 1, survey->scratch.items +
		                                                          survey->scratch.count))
			callee->returns_flags = true;
	}
}

/* `surveyed` is NULL for code between functions. */
static void note_instruction(struct cw_survey *survey, struct cw_surveyed *surveyed,
                             const struct cw_instruction *instruction)
{
	uint64_t target = instruction->target;

	if (cw_instruction_calls(instruction)) {
		note_call(survey, surveyed, instruction);
	} else if (cw_instruction_jumps(instruction)) {
		mark(survey, target, surveyed ? CW_MARK_TARGET : CW_MARK_POINTED_AT);
		if (surveyed && !is_within(surveyed, target) && cw_survey_has(survey, target))
			cw_vec_push(&survey->crossings, (struct cw_crossing){ surveyed, target });
	} else if (surveyed && !instruction->takes_address && cw_survey_has(survey, target)) {
		struct cw_surveyed *read = cw_surveyed_at(survey, target);

		if (read)
			forbid(read, holds_data);
	}
	if (!surveyed)
		return;
	mark(survey, instruction->address, CW_MARK_INSTRUCTION);
	if (!cw_can_relocate(instruction))
		forbid(surveyed, "it has an instruction that cannot be moved");
	if (instruction->uses_gs && surveyed->is_decoded)
		survey->obstacle = "it uses the GS register, which leads to the counters";
}

/* What follows a function: padding, and perhaps code that has no symbol. */
static void survey_gap(struct cw_survey *survey, struct cw_surveyed *surveyed, bool is_unused)
{
	surveyed->padding_end = surveyed->function->end;
	if (!cw_code_decode(survey->code, surveyed->function->end, surveyed->function->limit,
	                    &survey->scratch))
		return;
	cw_vec_each(instruction, &survey->scratch) {
		is_unused &= instruction->is_padding;
		surveyed->padding_end += is_unused ? instruction->size : 0;
		note_instruction(survey, NULL, instruction);
	}
}

static void survey_function(struct cw_survey *survey, struct cw_surveyed *surveyed,
                            cw_references *references)
{
	const struct cw_code_function *function = surveyed->function;
	cw_instructions *found = &survey->scratch;

	surveyed->is_decoded = cw_code_decode(survey->code, function->start, function->end, found);

	bool has_stopped = function->is_fragment;

	cw_vec_each(instruction, found) {
		note_instruction(survey, surveyed, instruction);
		if (instruction->is_padding)
			continue;
		if (has_stopped)
			mark(survey, instruction->address, CW_MARK_AFTER_STOP);
		has_stopped = !cw_instruction_goes_on(instruction);
	}
	if (!surveyed->is_decoded)
		forbid(surveyed, holds_data);
	cw_note_indirect_jumps(survey, surveyed, found, references);
	survey_gap(survey, surveyed,
	           surveyed->is_decoded && !cw_instruction_goes_on(cw_vec_last(found)));
}

static void note_handlers(struct cw_survey *survey, struct cw_surveyed *surveyed)
{
	struct cw_exception_table table;

	if (!cw_exception_table_read(&table, survey->code, surveyed->function->start))
		surveyed->body_obstacle = "its table of exceptions is of an unknown kind";
	cw_vec_each(range, &table.ranges)
		if (range->handler)
			mark(survey, table.handler_base + range->handler, CW_MARK_POINTED_AT);
	cw_exception_table_free(&table);
}

static void adopt(struct cw_surveyed *parent, struct cw_surveyed *fragment)
{
	if (!parent || !fragment || fragment->parent || parent->function->is_fragment ||
	    parent == fragment || !cw_code_function_is_part(fragment->function, parent->function))
		return;
	fragment->parent = parent;
	fragment->next_fragment = parent->next_fragment;
	parent->next_fragment = fragment;
}

/* By their jumps where they have any, since static functions may share a name. */
static void find_parents(struct cw_survey *survey)
{
	cw_vec_each(crossing, &survey->crossings) {
		adopt(crossing->from, cw_surveyed_at(survey, crossing->target));
		adopt(cw_surveyed_at(survey, crossing->target), crossing->from);
	}
	cw_vec_each(fragment, &survey->functions)
		for (size_t i = 0; fragment->function->is_fragment && !fragment->parent &&
		                   i < survey->functions.count;
		     i++)
			adopt(&survey->functions.items[i], fragment);
}

void cw_survey_make(struct cw_survey *survey, const struct cw_code *code, bool counts_blocks)
{
	cw_references references = { 0 };

	*survey = (struct cw_survey){ code, counts_blocks, .low = code->functions.items[0].start,
		                      .high = cw_vec_last(&code->functions)->limit };
	survey->marks = cw_alloc(survey->high - survey->low + 2 * (size_t)CW_MARK_SLACK, 1);
	cw_vec_each(function, &code->functions)
		cw_vec_push(&survey->functions, (struct cw_surveyed){ function });
	cw_vec_each(surveyed, &survey->functions) {
		survey_function(survey, surveyed, &references);
		note_handlers(survey, surveyed);
	}
	find_parents(survey);
	cw_mark_indirect_targets(survey, &references);
	cw_vec_free(&references);
}

void cw_survey_free(struct cw_survey *survey)
{
	free(survey->marks);
	cw_vec_free(&survey->functions);
	cw_vec_free(&survey->calls);
	cw_vec_free(&survey->crossings);
	cw_vec_free(&survey->scratch);
}

static bool is_entered_within(const struct cw_survey *survey,
                              const struct cw_instruction *instruction)
{
	for (unsigned i = 1; i < instruction->size; i++)
		if (*cw_marks_at(survey, instruction->address + i) & CW_MARKS_OF_ARRIVAL)
			return true;
	return false;
}

static const char jumps_within[] = "a jump leads into the middle of an instruction";

/* As many instructions as a jump covers, short of any that can be reached another way. */
static const char *find_head(struct cw_survey *survey, struct cw_surveyed *surveyed)
{
	const struct cw_code_function *function = surveyed->function;
	struct cw_instruction instruction;

	for (surveyed->head_end = function->start;;) {
		struct cw_cursor in = cw_code_bytes(survey->code, surveyed->head_end);

		cw_instruction_decode(in.at, cw_cursor_left(&in), surveyed->head_end, &instruction);
		if (is_entered_within(survey, &instruction))
			return jumps_within;
		surveyed->head_end += instruction.size;
		if (surveyed->head_end >= CW_MIN(function->start + CW_JUMP_BYTES, function->end) ||
		    !cw_instruction_goes_on(&instruction) ||
		    *cw_marks_at(survey, surveyed->head_end) & CW_MARKS_OF_ARRIVAL)
			return NULL;
	}
}

/* Code to which nothing seems to lead is given a way in, in case something does. */
static const char *check_body(struct cw_survey *survey, const struct cw_surveyed *part)
{
	for (uint8_t *marks = cw_marks_at(survey, part->function->start);
	     !part->body_obstacle && marks < cw_marks_at(survey, part->function->end); marks++) {
		if (*marks & CW_MARKS_OF_ARRIVAL && !(*marks & CW_MARK_INSTRUCTION))
			return jumps_within;
		if (*marks & CW_MARK_AFTER_STOP && !(*marks & CW_MARKS_OF_ARRIVAL))
			*marks |= CW_MARK_POINTED_AT;
	}
	return part->body_obstacle;
}

void cw_survey_choose_extent(struct cw_survey *survey, struct cw_surveyed *surveyed)
{
	if (!surveyed->head_obstacle)
		surveyed->head_obstacle = find_head(survey, surveyed);

	bool wants_all =
		survey->counts_blocks || surveyed->head_obstacle || surveyed->must_make_room;

	for (struct cw_surveyed *part = surveyed; wants_all && part && !surveyed->body_obstacle;
	     part = part->next_fragment)
		surveyed->body_obstacle = check_body(survey, part);
	if (wants_all && !surveyed->body_obstacle)
		surveyed->extent = CW_MOVES_ALL;
	else
		surveyed->extent = surveyed->head_obstacle ? CW_MOVES_NOTHING : CW_MOVES_HEAD;
	for (struct cw_surveyed *part = surveyed->next_fragment; part; part = part->next_fragment)
		part->extent = surveyed->extent == CW_MOVES_ALL ? CW_MOVES_ALL : CW_MOVES_NOTHING;
}
