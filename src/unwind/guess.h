/* Recovers what no table tells, from the stack and the code. */
#pragma once

#include "unwind/step.h"

/*
 * The kernel tells only sp and pc of a blocked thread. For the first frame that is laid out
 * from fp, this finds the return address above the function's locals, and sets fp from it.
 * `is_code` says whether an address lies in a module.
 */
bool cw_guess_frame_pointer(const struct cw_cfi_row *row, struct cw_registers *registers,
                            struct cw_memory *memory,
                            bool (*is_code)(struct cw_memory *memory, uint64_t address));
/*
 * For code without tables that goes on at `next`: how far above sp the frame ends, if the
 * instructions there show that it has no frame pointer. Otherwise 0.
 */
uint64_t cw_guess_frame_bytes(struct cw_memory *memory, uint64_t next);
/* The row for such code: by its frame pointer, unless the above says better. */
void cw_guess_row(struct cw_memory *memory, uint64_t next, struct cw_cfi_row *row);
/* Whether a return address is the one that Go puts at the bottom of each goroutine's stack. */
bool cw_guess_ends_goroutine(struct cw_memory *memory, uint64_t return_address);
