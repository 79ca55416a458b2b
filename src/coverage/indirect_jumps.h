/*
 * Where indirect jumps may lead. Tables and pointers keep the module's own addresses, so each
 * target needs a door. One too many costs little, and one too few breaks the program: so this
 * takes whatever could be a table, and leaves a function in place if it finds none for a jump.
 */
#pragma once

#include "coverage/survey.h"

/* An address that an instruction forms. */
struct cw_reference {
	uint64_t address;
	struct cw_surveyed *from;
	bool is_certain; /* else it is a constant, and may be any number */
};

typedef CW_VEC(struct cw_reference) cw_references;

/* For each function, with its instructions. */
void cw_note_indirect_jumps(const struct cw_survey *survey, struct cw_surveyed *surveyed,
                            const cw_instructions *instructions, cw_references *references);
/* Then once, when all instructions are marked and fragments have their parents. */
void cw_mark_indirect_targets(struct cw_survey *survey, cw_references *references);
