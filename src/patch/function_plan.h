/* The plan for --functions: what is chosen in one module, and what becomes of it. */
#pragma once

#include "format/traced_function.h"
#include "patch/plan_writer.h"
#include "patch/selection.h"

enum cw_function_fate {
	CW_FATE_TRACED,
	CW_FATE_COUNTED,
	CW_FATE_UNPATCHABLE,
	CW_FATE_LEFT_OUT,
	CW_NR_FATES,
};

struct cw_planned_function {
	const struct cw_code_function *function;
	const char *name;
	uint32_t nr_instructions;
	enum cw_function_fate fate;
	const char *reason; /* for any fate but the first */
	bool is_forced;     /* it was chosen for more than it gets */
	bool uses_compiler_hooks;
};

struct cw_function_planner {
	const struct cw_function_options *options;
	struct cw_function_selection *selection;
	/*
	 * Hears of every function. For one that is traced or counted it fills in the name, and the
	 * counter if it has one; or returns false to leave it alone.
	 */
	bool (*accept)(struct cw_function_planner *planner,
	               const struct cw_planned_function *planned,
	               struct cw_traced_function *traced);
};

/* Why nothing in such a module can be chosen, or NULL. */
const char *cw_why_module_is_left_out(const struct cw_function_options *options,
                                      enum cw_module_choice choice);
/* False, and nothing is decoded or told, if no name is wanted and not `tells_of_all`. */
bool cw_plan_functions(struct cw_function_planner *planner, enum cw_module_choice choice,
                       bool tells_of_all, struct cw_plan_writer *writer);
