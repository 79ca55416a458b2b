/* Recovers what no table tells, from the stack and the code. */
#pragma once

#include "unwind/step.h"

/* The loader's entry point, which has no unwind tables, is this long at most. */
#define CW_LOADER_ENTRY_BYTES 96u

/*
 * The kernel tells only sp and pc of a blocked thread. For the first frame that is laid out
 * from fp, this finds the return address above the function's locals, and sets fp from it.
 * `is_code` says whether an address lies in a module.
 */
bool cw_guess_frame_pointer(const struct cw_cfi_row *row, struct cw_registers *registers,
                            struct cw_memory *memory,
                            bool (*is_code)(struct cw_memory *memory, uint64_t address));
/* The row for code without tables: by its frame pointer, unless its instructions say better. */
void cw_guess_row(struct cw_memory *memory, uint64_t next, bool is_after_call,
                  struct cw_cfi_row *row);
/* Whether a return address is the one that Go puts at the bottom of each goroutine's stack. */
bool cw_guess_ends_goroutine(struct cw_memory *memory, uint64_t return_address);
