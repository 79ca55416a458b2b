#include "cli/function_options.h"

#include "binary/instruction.h"

/* A flag with no value comes as "yes", as a variable or a key would say it. */
int cw_parse_functions(const struct cw_setting *setting, const char *text, void *field,
                       struct cw_error *error)
{
	struct cw_function_options *options = field;

	if (!cw_parse_switch(setting, text, &options->traces, error))
		return 0;
	options->traces = true;
	return *text ? cw_parse_texts(setting, text, &options->patterns[CW_RESTRICT_FUNCTIONS],
	                              error)
	             : cw_fail(error, "a regular expression");
}

int cw_complete_function_options(struct cw_settings *settings, struct cw_error *error)
{
	struct cw_run_options *run = &settings->run;
	struct cw_function_options *options = &run->functions;

	/* With another kind of plan, they choose for that. */
	for (unsigned list = 0; list < CW_NR_FUNCTION_LISTS && !run->settings.plan_kind; list++)
		options->traces |= options->patterns[list].count > 0;
	options->traces |=
		options->is_dry_run || options->max_depth || options->max_calls ||
		((options->min_instructions || options->min_bytes) && !run->settings.plan_kind);
	if (settings->json && !options->is_dry_run)
		return cw_fail(error,
		               "run prints JSON only with --dry-run; see `causeway report --json`");
	if (run->settings.coverage &&
	    (options->is_dry_run || options->max_depth || options->max_calls))
		return cw_fail(error, "--dry-run, --functions-depth and --functions-limit are for "
		                      "--functions, and do not apply to --coverage");
	if (options->traces && run->settings.plan_kind)
		return cw_fail(error,
		               "--functions and --coverage patch the same code: give one of them");
	if (options->traces)
		run->settings.plan_kind = CW_PLAN_FUNCTIONS;
	if (!run->settings.plan_kind)
		return 0;
	run->settings.max_call_depth = (uint32_t)CW_MIN(options->max_depth, UINT32_MAX);
	run->settings.max_timed_calls = options->max_calls;
	if (run->is_for_script)
		return cw_fail(
			error,
			"a script that records itself cannot be patched: use `causeway run`");
	run->function_selection = cw_function_selection_new(options, error);
	return run->function_selection ? cw_decoder_load(error) : -EINVAL;
}
