/* Which modules and functions the user wants patched. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

enum cw_function_list {
	CW_RESTRICT_FUNCTIONS,
	CW_INCLUDE_FUNCTIONS,
	CW_EXCLUDE_FUNCTIONS,
	CW_RESTRICT_MODULES,
	CW_INCLUDE_MODULES,
	CW_EXCLUDE_MODULES,
	CW_COUNT_FUNCTIONS, /* counted, and not timed */
	CW_NR_FUNCTION_LISTS,
};

struct cw_function_options {
	bool traces; /* --functions */
	cw_text_vec patterns[CW_NR_FUNCTION_LISTS];
	uint64_t min_instructions, min_bytes; /* 0: not given */
	uint64_t max_depth, max_calls;        /* 0: no limit */
	bool is_dry_run;
};

enum cw_module_choice {
	CW_MODULE_FORBIDDEN, /* the loader, unwinders, sanitizers and Causeway's own */
	CW_MODULE_EXCLUDED,  /* by a pattern */
	CW_MODULE_WANTED,    /* by a pattern, or as the executable */
	/* No pattern speaks of these: */
	CW_MODULE_OWN_LIBRARY,
	CW_MODULE_SYSTEM_LIBRARY,
	CW_MODULE_LANGUAGE_LIBRARY, /* libc, libm, libstdc++ and the like */
};

enum cw_function_choice {
	CW_FUNCTION_EXCLUDED,
	CW_FUNCTION_INCLUDED,  /* whatever its size */
	CW_FUNCTION_MATCHED,   /* by --functions=REGEX */
	CW_FUNCTION_UNDECIDED, /* no pattern speaks of it */
};

struct cw_function_selection;

/* NULL for a pattern that makes no sense. */
struct cw_function_selection *cw_function_selection_new(const struct cw_function_options *options,
                                                        struct cw_error *error);
void cw_function_selection_free(struct cw_function_selection *selection);

enum cw_module_choice cw_choose_module(struct cw_function_selection *selection, const char *path,
                                       bool is_executable);
/* Patterns are tried on the name, on the name without its parameters, and on the symbol. */
bool cw_function_matches(struct cw_function_selection *selection, enum cw_function_list list,
                         const char *name, const char *symbol);
enum cw_function_choice cw_choose_function(struct cw_function_selection *selection,
                                           const char *name, const char *symbol);
/* Up to the last list in parentheses; 0 if it has none. */
size_t cw_length_without_parameters(const char *name);
