/* Moves the surveyed code into a plan, with an increment in each block or at each entry. */
#pragma once

#include "coverage/doors.h"

struct cw_moved_block {
	const struct cw_surveyed *part; /* a function, or a fragment of one */
	uint64_t start, end;
};

typedef CW_VEC(struct cw_moved_block) cw_moved_blocks;

/* The blocks get counters from `first_counter` on. A function's are together, its entry first. */
void cw_move_code(struct cw_survey *survey, const cw_doors *doors, uint32_t first_counter,
                  struct cw_plan_writer *writer, cw_moved_blocks *blocks);
