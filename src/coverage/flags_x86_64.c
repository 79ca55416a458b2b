#include "coverage/flags.h"

/* Overflow, sign, zero, auxiliary carry and parity. `inc` leaves the carry alone. */
#define INCREMENT_FLAGS 0x8d4u
/* After this many instructions, the flags are taken to be live. */
#define MAX_STEPS 96

struct search {
	const struct cw_survey *survey;
	int steps_left;
	bool has_met_table;
	const struct cw_instruction *next, *end; /* decoded already */
};

static bool reads(struct search *search, uint64_t address, unsigned flags);

/* Each target gets a search of its own, which goes through no further table. */
static bool any_target_reads(const struct search *search, const struct cw_surveyed *surveyed,
                             unsigned flags)
{
	const struct cw_survey *survey = search->survey;

	for (uint64_t at = surveyed->function->start; at < surveyed->function->end; at++)
		if (*cw_marks_at(survey, at) & CW_MARK_POINTED_AT &&
		    reads(&(struct search){ survey, MAX_STEPS, true }, at, flags))
			return true;
	return false;
}

static bool fetch(struct search *search, uint64_t address, struct cw_instruction *instruction)
{
	if (search->next != search->end && search->next->address == address) {
		*instruction = *search->next++;
		return true;
	}

	struct cw_cursor in = cw_code_bytes(search->survey->code, address);

	return cw_instruction_decode(in.at, cw_cursor_left(&in), address, instruction);
}

/* The ABI passes no flags, but assembly code does among its own functions. */
static bool reads(struct search *search, uint64_t address, unsigned flags)
{
	const struct cw_survey *survey = search->survey;
	struct cw_instruction instruction;

	while (search->steps_left-- > 0) {
		if (!fetch(search, address, &instruction) || instruction.read_flags & flags)
			return true;
		flags &= ~(unsigned)instruction.written_flags;
		if (!flags || instruction.flow == CW_FLOW_STOP ||
		    instruction.flow == CW_FLOW_INDIRECT_CALL)
			return false;
		if (instruction.flow == CW_FLOW_BRANCH && reads(search, instruction.target, flags))
			return true;
		if (instruction.flow == CW_FLOW_RETURN ||
		    instruction.flow == CW_FLOW_INDIRECT_JUMP) {
			const struct cw_surveyed *surveyed = cw_surveyed_at(survey, address);

			if (!surveyed || instruction.flow == CW_FLOW_RETURN)
				return surveyed && surveyed->returns_flags;
			return !search->has_met_table && any_target_reads(search, surveyed, flags);
		}
		address = instruction.flow == CW_FLOW_JUMP || instruction.flow == CW_FLOW_CALL
		                  ? instruction.target
		                  : address + instruction.size;
	}
	return true;
}

bool cw_flags_are_live(const struct cw_survey *survey, const struct cw_instruction *first,
                       const struct cw_instruction *end)
{
	return reads(&(struct search){ survey, MAX_STEPS, false, first, end }, first->address,
	             INCREMENT_FLAGS);
}

bool cw_flags_are_tested_first(const struct cw_instruction *first, const struct cw_instruction *end)
{
	for (unsigned flags = INCREMENT_FLAGS; first < end && flags; first++) {
		if (first->read_flags & flags)
			return true;
		flags &= first->flow == CW_FLOW_NEXT ? ~(unsigned)first->written_flags : 0;
	}
	return false;
}
