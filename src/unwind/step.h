/* One general unwinding step: any register, any DWARF expression. Signal-safe. */
#pragma once

#include "unwind/cfi.h"

/* The stack being unwound, in this process or another. */
struct cw_memory {
	bool (*read)(struct cw_memory *memory, uint64_t address, uint64_t *word);
};

enum cw_unwind_result { CW_UNWIND_CALLER, CW_UNWIND_ROOT, CW_UNWIND_FAILED };

/* Turns a frame's registers into its caller's. They are left alone unless that succeeds. */
enum cw_unwind_result cw_unwind_step(const struct cw_cfi_row *row, struct cw_registers *registers,
                                     struct cw_memory *memory);
/* Where the row's frame begins. False if that takes a register or memory that is not known. */
bool cw_unwind_cfa(const struct cw_cfi_row *row, const struct cw_registers *registers,
                   struct cw_memory *memory, uint64_t *cfa);
