#include "cli/commands.h"
#include "cli/desktop.h"
#include "cli/input.h"
#include "cli/output_file.h"
#include "cli/terminal.h"
#include "export/page.h"

#define EXIT_GATE_FAILED 1
#define SEPARATOR "vs"

struct format {
	void (*write)(const struct cw_diff_report *report);
	const char *ending;
	bool needs_trees;
};

enum { TEXT, MARKDOWN, JSON, FOLDED, HTML };

/* In the order of --format's choices. */
static const struct format formats[] = {
	[TEXT] = { cw_diff_text, ".txt" },           [MARKDOWN] = { cw_diff_markdown, ".md" },
	[JSON] = { cw_diff_json, ".json" },          [FOLDED] = { cw_diff_folded, ".folded", true },
	[HTML] = { cw_page_of_diff, ".html", true },
};

static const struct format *choose_format(const struct cw_settings *settings)
{
	if (settings->json || settings->diff.markdown)
		return &formats[settings->json ? JSON : MARKDOWN];
	if (settings->diff.format)
		return &formats[settings->diff.format - 1];
	for (size_t i = 0; settings->export_path && i < CW_COUNT(formats); i++)
		if (cw_text_ends_with(settings->export_path, formats[i].ending))
			return &formats[i];
	return &formats[TEXT];
}

static bool is_separator(const char *operand)
{
	return !strcmp(operand, SEPARATOR);
}

static int check_operands(const struct cw_arguments *arguments, const char *output,
                          struct cw_error *error)
{
	char *const *operands = arguments->operands.items;
	size_t count = arguments->operands.count, nr_separators = 0;
	int result = 0;

	for (size_t i = 0; i < count && !result; i++) {
		nr_separators += is_separator(operands[i]);
		result = cw_input_protect(operands[i], output, error);
	}
	if (!result && (count < 2 || nr_separators != (count > 2) || is_separator(operands[0]) ||
	                is_separator(operands[count - 1])))
		return cw_fail(error, "diff takes two inputs, BEFORE AFTER; or several a side, as "
		                      "in a1 a2 " SEPARATOR " b1 b2");
	return result;
}

static int compare(struct cw_diff *diff, const struct cw_settings *settings,
                   const struct cw_arguments *arguments, struct cw_error *error)
{
	enum cw_side side = CW_BEFORE;

	cw_vec_each(operand, &arguments->operands) {
		struct cw_opened_input input;

		if (is_separator(*operand) || (arguments->operands.count == 2 && diff->runs.count))
			side = CW_AFTER;
		if (is_separator(*operand))
			continue;

		int result = cw_input_open(&input, *operand, settings, error);

		if (result)
			return result;
		result = cw_diff_add(diff, side, &input.selection, error);
		cw_input_close(&input);
		if (result)
			return result;
	}
	cw_diff_finish(diff);
	return 0;
}

static int write_report(struct cw_diff_report *report, const struct format *format,
                        const char *path, const struct cw_settings *settings,
                        struct cw_error *error)
{
	struct cw_output_file file;
	int result = cw_output_file_open(&file, path ? path : "-", error);

	if (result)
		return result;

	bool opens = format == &formats[HTML] && file.draft && !settings->no_open;

	report->style = cw_terminal_report(settings, file.stream);
	report->style.max_rows = settings->top;
	format->write(report);
	result = cw_output_file_close(&file, 0, error);
	if (!result && opens)
		cw_desktop_open(path);
	return result;
}

/* On stderr, where a CI log has it wherever the report went. */
static int announce(const struct cw_diff_report *report, bool has_shown_notes)
{
	int status = 0;

	for (size_t i = 0; !has_shown_notes && i < report->diff->notes.count; i++)
		cw_say("warning: %s", report->diff->notes.items[i]);
	cw_vec_each(gate, &report->gates) {
		char *sentence = cw_diff_gate_sentence(gate, gate->span ? gate->span->name : NULL);

		if (gate->outcome != CW_GATE_PASSED)
			cw_say("%s", sentence);
		if (gate->outcome == CW_GATE_FAILED)
			status = EXIT_GATE_FAILED;
		free(sentence);
	}
	return status;
}

int cw_command_diff(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	const struct format *format = choose_format(settings);
	struct cw_diff diff = { { .wants_trees = settings->tree || format->needs_trees ||
		                                 settings->diff.page,
		                  .fold_recursion = format < &formats[JSON],
		                  .inlined = settings->inlined,
		                  .noise_percent = settings->diff.noise_percent } };
	struct cw_diff_report report = { .diff = &diff, .shows_noise = settings->diff.all };
	struct cw_error error;
	int result = check_operands(arguments, settings->export_path, &error);

	if (!result)
		result = check_operands(arguments, settings->diff.page, &error);
	if (!result)
		result = compare(&diff, settings, arguments, &error);
	if (!result)
		result = cw_diff_check(&diff, &settings->diff.limits, &report.gates, &error);
	if (!result && settings->diff.page)
		result = write_report(&report, &formats[HTML], settings->diff.page, settings,
		                      &error);
	if (!result)
		result = write_report(&report, format, settings->export_path, settings, &error);

	int status = result ? cw_exit_with(&error)
	                    : announce(&report, format == &formats[TEXT] && !settings->export_path);

	cw_vec_free(&report.gates);
	cw_diff_free(&diff);
	return status;
}
