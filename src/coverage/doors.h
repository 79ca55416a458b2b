/*
 * The jumps that lead from a module's own code into the moved code.
 *
 * Return addresses, tables and pointers all stay as they were, so that exceptions, backtraces and
 * longjmp() see no change. Each such address gets a door. Where it has no room for a long jump, a
 * short one leads to a hop in the space that moving has freed. Calls are made from their own place
 * where that is free, since the processor then predicts their returns.
 */
#pragma once

#include "coverage/survey.h"
#include "patch/plan_writer.h"

struct cw_door {
	uint32_t address;
	uint32_t hop;     /* where its long jump is, if not here; else 0 */
	uint8_t size;     /* 1: the byte that follows serves as its offset */
	uint8_t prefix;   /* does nothing but be that byte for the door before; or 0 */
	bool is_flexible; /* its first byte may still change */
};

typedef CW_VEC(struct cw_door) cw_doors;

/* Moves less of a function whose doors do not fit, and notes that as its obstacle. */
void cw_doors_place(struct cw_survey *survey, cw_doors *doors);
/* `place` is where the door's instruction has moved to. */
void cw_door_edit(struct cw_plan_writer *writer, const struct cw_door *door, uint32_t place);
