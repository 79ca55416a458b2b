#include "analysis/stack_quality.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "export/sections.h"

static int print_report(const struct cw_settings *settings, const struct cw_profile *profile,
                        struct cw_error *error)
{
	struct cw_report report = cw_terminal_report(settings, stdout);
	size_t nr_trees = CW_MAX(profile->groups.count, 1);
	struct cw_gpu_time gpu_time;
	cw_training_steps steps = { 0 };

	report.profile = profile;
	report.gpu_time = &gpu_time;
	report.steps = &steps;
	report.tree = settings->tree;
	report.lines = settings->lines;
	report.inlined = settings->inlined;
	report.max_rows = settings->top;
	report.span_trees = cw_alloc(nr_trees, sizeof(*report.span_trees));

	int result = cw_gpu_time_compute(&gpu_time, profile->selection, error);

	if (!result)
		result = cw_training_steps_find(&steps, profile->selection, error);
	if (!result && report.tree)
		result = cw_trees_of_spans(profile, report.span_trees, error);
	if (!result)
		result = cw_sections_compute(&report, error);
	if (!result)
		(settings->json ? cw_report_json : cw_report_text)(&report);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(error, "cannot write the report");
	for (size_t i = 0; i < nr_trees; i++)
		cw_vec_free(&report.span_trees[i]);
	free(report.span_trees);
	cw_vec_free(&steps);
	cw_gpu_time_free(&gpu_time);
	cw_sections_free(&report);
	return result;
}

int cw_command_report(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_opened_input input;
	struct cw_profile profile;
	struct cw_error error;

	if (cw_input_open_operand(&input, arguments, settings, &error))
		return cw_exit_with(&error);
	cw_profile_compute(&profile, &input.selection, settings->grouping);
	cw_note_poor_stacks(&input.trace, &profile.whole);

	int result = print_report(settings, &profile, &error);

	cw_profile_free(&profile);
	cw_input_close(&input);
	return result ? cw_exit_with(&error) : 0;
}
