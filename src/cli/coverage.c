#include "cli/commands.h"
#include "cli/input.h"
#include "cli/terminal.h"
#include "export/coverage_report.h"

static int add_input(struct cw_coverage *coverage, const char *path,
                     const struct cw_settings *settings, struct cw_error *error)
{
	struct cw_opened_input input;
	int result = cw_input_open(&input, path, settings, error);

	if (result)
		return result;
	result = cw_coverage_check(&input.selection, error);
	if (!result) {
		cw_input_warn_of_losses(&input.trace);
		cw_coverage_add(coverage, &input.selection);
	}
	cw_input_close(&input);
	return result;
}

static int annotate(const struct cw_report *report, const struct cw_coverage *coverage,
                    const char *expression, struct cw_error *error)
{
	struct cw_pattern *files = expression ? cw_pattern_new(expression, "--files", error) : NULL;
	int result = expression && !files ? -EINVAL : 0;

	if (!result && !coverage->lines.count)
		result = cw_fail(error, "there are no source lines: build the program with -g");
	if (!result && !cw_coverage_annotate(report, coverage, files))
		result = cw_fail(error, "--files: no source file matches \"%s\"", expression);
	cw_pattern_free(files);
	return result;
}

static int print(const struct cw_coverage *coverage, const struct cw_settings *settings,
                 struct cw_error *error)
{
	struct cw_report report = cw_terminal_report(settings, stdout);
	int result = 0;

	report.max_rows = settings->top;
	if (settings->json)
		cw_coverage_json(&report, coverage);
	else if (settings->annotate || settings->annotated_files)
		result = annotate(&report, coverage, settings->annotated_files, error);
	else
		cw_coverage_text(&report, coverage);
	if (!result && (fflush(stdout) || ferror(stdout)))
		result = cw_fail_errno(error, "cannot write the report");
	return result;
}

int cw_command_coverage(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_coverage coverage = { 0 };
	struct cw_error error;
	int result = 0;

	/* With no operand, the NULL that ends them stands for the newest recording. */
	for (size_t i = 0; !result && i < CW_MAX(arguments->operands.count, 1); i++)
		result = add_input(&coverage, arguments->operands.items[i], settings, &error);
	cw_coverage_finish(&coverage);
	if (!result)
		result = print(&coverage, settings, &error);
	cw_coverage_free(&coverage);
	return result ? cw_exit_with(&error) : 0;
}
