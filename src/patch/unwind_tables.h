/* .eh_frame for new code, which Causeway's unwinder and the program's own both get to see. */
#pragma once

#include "patch/plan_writer.h"

/* A frame in the making, whose rows are given one by one. */
struct cw_frame_writer {
	struct cw_plan_writer *plan;
	struct cw_plan_frame frame;
	struct cw_cfi_row row; /* in force from `at` on */
	uint32_t at;
};

void cw_frame_begin(struct cw_frame_writer *writer, struct cw_plan_writer *plan);
/* The row for the code that is emitted next. */
void cw_frame_set_row(struct cw_frame_writer *writer, const struct cw_cfi_row *row);
/* The code that is emitted next has pushed that many more bytes, or fewer. */
void cw_frame_adjust(struct cw_frame_writer *writer, int32_t bytes);
void cw_frame_end(struct cw_frame_writer *writer);

/* For cw_plan_finish(): appends the tables of all frames, and returns the place of their header. */
uint32_t cw_plan_emit_unwind_tables(struct cw_plan_writer *writer);
