/* Leads a function's entry through a trampoline; see format/traced_function.h. */
#pragma once

#include "format/traced_function.h"
#include "patch/entry_survey.h"
#include "patch/plan_writer.h"

/* A jump of the function's own into its first bytes, which must go to their copy instead. */
struct cw_return_jump {
	struct cw_instruction instruction;
	uint64_t island; /* for a short one: the spare bytes that lead on */
};

/* Keep one for many functions. */
struct cw_entry_patch {
	const struct cw_code_function *function;
	cw_instructions instructions; /* from the entry on */
	size_t nr_displaced;
	uint64_t entry, overwritten_end;
	uint64_t island; /* if the entry has room for a short jump only */
	CW_VEC(struct cw_return_jump) jumps;
};

/* Returns why the function cannot be patched safely, or NULL. */
const char *cw_entry_patch_design(struct cw_entry_patch *patch, struct cw_entry_survey *survey,
                                  const struct cw_code_function *function);
/* The hook's address is at place 0. */
void cw_entry_patch_emit(const struct cw_entry_patch *patch, struct cw_plan_writer *writer,
                         const struct cw_traced_function *traced);
void cw_entry_patch_free(struct cw_entry_patch *patch);
