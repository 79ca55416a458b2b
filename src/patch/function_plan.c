#include "patch/function_plan.h"

#include "base/text.h"
#include "patch/entry_patch.h"

/* With fewer instructions and no loop, a function takes far less time than tracing it does. */
#define TINY_INSTRUCTIONS 20u

struct work {
	struct cw_function_planner *planner;
	struct cw_plan_writer *writer;
	enum cw_module_choice choice;
	struct cw_entry_survey survey;
	struct cw_entry_patch patch;
	CW_VEC(struct cw_traced_function) hooked;
};

const char *cw_why_module_is_left_out(const struct cw_function_options *options,
                                      enum cw_module_choice choice)
{
	bool has_names = options->patterns[CW_RESTRICT_FUNCTIONS].count ||
	                 options->patterns[CW_INCLUDE_FUNCTIONS].count ||
	                 options->patterns[CW_COUNT_FUNCTIONS].count;

	if (choice == CW_MODULE_FORBIDDEN)
		return "tracing itself relies on it";
	if (choice == CW_MODULE_EXCLUDED)
		return "a pattern leaves it out";
	if (choice == CW_MODULE_LANGUAGE_LIBRARY ||
	    (choice == CW_MODULE_SYSTEM_LIBRARY && !has_names))
		return "it is the system's; see --functions-include-module";
	return NULL;
}

/* The part that a compiler has split off is entered in addition to its function, or in its place.
 */
static char *name_of(const struct cw_code *code, const struct cw_code_function *function)
{
	char *name = cw_code_function_name(code, function);
	const char *part = function->symbol ? strstr(function->symbol, ".part.") : NULL;

	if (!part)
		return name;

	char *whole =
		cw_format("%s.part.%.*s", name, (int)strspn(part + 6, "0123456789"), part + 6);

	free(name);
	return whole;
}

static enum cw_function_choice choose(const struct work *work, const char *name, const char *symbol)
{
	struct cw_function_selection *selection = work->planner->selection;
	enum cw_function_choice choice = cw_choose_function(selection, name, symbol);

	if (choice != CW_FUNCTION_INCLUDED &&
	    cw_function_matches(selection, CW_COUNT_FUNCTIONS, name, symbol) &&
	    !cw_function_matches(selection, CW_EXCLUDE_FUNCTIONS, name, symbol))
		return CW_FUNCTION_INCLUDED;
	return choice;
}

static const char *why_name_is_left_out(const struct work *work, enum cw_function_choice choice,
                                        const char *symbol)
{
	if (choice == CW_FUNCTION_EXCLUDED)
		return "a pattern leaves it out";
	if (choice == CW_FUNCTION_UNDECIDED && work->choice == CW_MODULE_SYSTEM_LIBRARY)
		return "it is the system's, and no pattern names it";
	return choice == CW_FUNCTION_UNDECIDED && !symbol
	               ? "it has no symbol, and no pattern names it"
	               : NULL;
}

static const char *why_size_is_left_out(const struct cw_function_options *options,
                                        enum cw_function_choice choice,
                                        const struct cw_code_function *function,
                                        const struct cw_function_facts *facts)
{
	if (choice == CW_FUNCTION_INCLUDED)
		return NULL;
	if (facts->nr_instructions < options->min_instructions ||
	    function->end - function->start < options->min_bytes)
		return "it is smaller than was asked for";
	/* However small, it is the root of the tree. */
	if (function->symbol && !strcmp(function->symbol, "main"))
		return NULL;
	return choice == CW_FUNCTION_UNDECIDED && !options->min_instructions &&
	                       !options->min_bytes && facts->nr_instructions < TINY_INSTRUCTIONS &&
	                       !facts->has_loop
	               ? "it is tiny"
	               : NULL;
}

static bool is_machinery(const char *symbol)
{
	static const char *const prefixes[] = {
		"_Unwind_",
		"uw_",
		"__x86_",
		"__llvm_retpoline",
		"__asan",
		"__tsan",
		"__msan",
		"__sanitizer",
		"__interceptor_",
		"_ZN6__asan",
		"_ZN6__tsan",
		"_ZN6__msan",
		"_ZN6__lsan",
		"_ZN11__sanitizer",
		"__cyg_profile_func_",
		"__restore_rt",
		"__start_context",
		"_dl_find_object",
	};
	/* What the runtime's signal handler calls. */
	static const char *const names[] = { "clock_gettime", "__errno_location", "pthread_self",
		                             "getauxval" };

	for (size_t i = 0; i < CW_COUNT(prefixes); i++)
		if (cw_text_starts_with(symbol, prefixes[i]))
			return true;
	for (size_t i = 0; i < CW_COUNT(names); i++)
		if (!strncmp(symbol, names[i], strlen(names[i])) &&
		    strchr("@", symbol[strlen(names[i])]))
			return true;
	return false;
}

/* Those that nobody would miss. */
static const char *why_it_is_no_function(const struct cw_code *code,
                                         const struct cw_code_function *function,
                                         const struct cw_function_facts *facts)
{
	if (function->symbol && is_machinery(function->symbol))
		return "unwinding, sampling or a sanitizer relies on it";
	if (facts->is_jumped_into || !cw_may_be_entry(code, function->start) ||
	    function->start == code->entry)
		return "it is entered other than by calls";
	if (!function->is_sure && !facts->is_called)
		return "nothing shows that it is a function";
	return NULL;
}

static void decide(struct work *work, struct cw_planned_function *planned)
{
	const struct cw_code *code = work->writer->module;
	const struct cw_code_function *function = planned->function;
	const struct cw_function_facts *facts =
		&work->survey.functions[function - code->functions.items];
	enum cw_function_choice choice = choose(work, planned->name, function->symbol);

	planned->nr_instructions = facts->nr_instructions;
	planned->fate = CW_FATE_LEFT_OUT;
	if ((planned->reason = why_name_is_left_out(work, choice, function->symbol)) ||
	    (planned->reason =
	             why_size_is_left_out(work->planner->options, choice, function, facts)))
		return;
	planned->fate = CW_FATE_UNPATCHABLE;
	planned->uses_compiler_hooks = facts->is_instrumented;
	if (!facts->is_instrumented) {
		if ((planned->reason = why_it_is_no_function(code, function, facts)))
			return;
		planned->reason =
			facts->is_undecodable
				? "it holds bytes that are no instructions"
				: cw_entry_patch_design(&work->patch, &work->survey, function);
		if ((planned->is_forced = planned->reason))
			return;
	}
	planned->fate = CW_FATE_COUNTED;
	if (cw_function_matches(work->planner->selection, CW_COUNT_FUNCTIONS, planned->name,
	                        function->symbol))
		planned->reason = "as was asked";
	else if ((planned->is_forced = facts->uses_return_address && !facts->is_instrumented))
		planned->reason = "it uses its return address, which timing would change";
	else
		planned->fate = CW_FATE_TRACED;
}

static void plan_function(struct work *work, const struct cw_code_function *function,
                          const char *name)
{
	struct cw_plan_writer *writer = work->writer;
	struct cw_planned_function planned = { function, name };
	struct cw_traced_function traced = { (uint32_t)function->start };

	decide(work, &planned);
	if (planned.fate == CW_FATE_COUNTED && !planned.is_forced)
		traced.flags = CW_TRACE_COUNTS_ONLY;
	else if (work->planner->options->max_calls)
		traced.flags = CW_TRACE_HAS_LIMIT;
	if (work->survey.functions[function - writer->module->functions.items].uses_return_address)
		traced.flags |= CW_TRACE_NEEDS_TRUE_RETURN;
	if (!work->planner->accept(work->planner, &planned, &traced) ||
	    planned.fate > CW_FATE_COUNTED)
		return;
	if (!writer->code.count)
		cw_plan_emit_value(writer, sizeof(uint64_t), CW_TRACE_VALUE_HOOK, 0);
	writer->uses_counters |= cw_traced_function_has_counter(&traced);
	if (planned.uses_compiler_hooks)
		cw_vec_push(&work->hooked, traced);
	else
		cw_entry_patch_emit(&work->patch, writer, &traced);
}

/* Even an empty one has the hooks taken: they may name functions of other modules. */
static void write_table_of_hooked(struct work *work)
{
	size_t size = 1;

	while (size <= 2 * work->hooked.count)
		size *= 2;

	struct cw_traced_function *table = cw_alloc(size, sizeof(*table));

	cw_vec_each(traced, &work->hooked) {
		size_t at = cw_traced_function_hash(traced->address);

		while (table[at % size].address)
			at++;
		table[at % size] = *traced;
	}
	cw_buf_append(&work->writer->payload, table, size * sizeof(*table));
	free(table);
}

bool cw_plan_functions(struct cw_function_planner *planner, enum cw_module_choice choice,
                       bool tells_of_all, struct cw_plan_writer *writer)
{
	const struct cw_code *code = writer->module;
	struct work work = { planner, writer, choice };
	cw_text_vec names = { 0 };
	bool is_wanted = tells_of_all;

	cw_vec_each(function, &code->functions) {
		cw_vec_push(&names, function->is_fragment ? NULL : name_of(code, function));
		if (!is_wanted && !function->is_fragment)
			is_wanted = !why_name_is_left_out(
				&work, choose(&work, *cw_vec_last(&names), function->symbol),
				function->symbol);
	}
	if (is_wanted) {
		cw_entry_survey_take(&work.survey, code);
		for (size_t i = 0; i < names.count; i++)
			if (names.items[i])
				plan_function(&work, &code->functions.items[i], names.items[i]);
		if (work.survey.has_instrumented && writer->code.count)
			write_table_of_hooked(&work);
		cw_entry_survey_free(&work.survey);
	}
	cw_entry_patch_free(&work.patch);
	cw_vec_free(&work.hooked);
	cw_text_vec_free(&names);
	return is_wanted;
}
