/* Moving instructions into a plan's new code, and the jumps between the two. */
#pragma once

#include "patch/unwind_tables.h"

#define CW_TRAP_BYTE 0xccu
#define CW_JUMP_BYTES 5u
#define CW_SHORT_JUMP_BYTES 2u

/* Whether cw_relocate() can move it. Few cannot be. */
bool cw_can_relocate(const struct cw_instruction *instruction);
/* Emits the same instruction, with the same target in the module. A call returns to new code. */
void cw_relocate(struct cw_plan_writer *writer, const struct cw_instruction *instruction);
/* For a direct jump or call whose target has moved too. Returns the place for cw_plan_link(). */
uint32_t cw_relocate_unlinked(struct cw_plan_writer *writer,
                              const struct cw_instruction *instruction);

/* A call that pushes its original return address, and so returns to the module. */
bool cw_can_relocate_call_in_disguise(const struct cw_instruction *call);
void cw_relocate_call_in_disguise(struct cw_frame_writer *frame, const struct cw_instruction *call);

void cw_emit_jump_to_module(struct cw_plan_writer *writer, uint64_t address);
/* Returns the place for cw_plan_link(). */
uint32_t cw_emit_jump_unlinked(struct cw_plan_writer *writer);
/* Both overwrite the module's code. A short jump reaches 128 bytes back and 127 on from its end. */
void cw_edit_jump(struct cw_plan_writer *writer, uint64_t address, uint32_t place);
void cw_edit_short_jump(struct cw_plan_writer *writer, uint64_t address, uint64_t target);
