#include "cli/input.h"

#include <sys/stat.h>

#include "analysis/clocks.h"
#include "cli/terminal.h"
#include "import/import.h"
#include "import/late_symbols.h"
#include "trace/recording.h"

#define MAX_WARNINGS 3u

static int finish_opening(struct cw_opened_input *input, int result,
                          const struct cw_settings *settings, struct cw_error *error)
{
	struct cw_trace *trace = &input->trace;

	input->selection = (struct cw_selection){ 0 };
	if (cw_team_leads(trace->team))
		cw_terminal_show_progress(trace);
	/* A run has looked there already. */
	if (!result && settings->run.debug_folders && !settings->run.command)
		result = cw_find_late_symbols(trace, settings->run.debug_folders, error);
	if (!result)
		result = cw_clocks_align(trace, error);
	if (!result)
		result = cw_selection_make(&input->selection, trace, &settings->selection, error);
	result = cw_team_agree(trace->team, result, error);
	if (result)
		cw_input_close(input);
	return result;
}

int cw_input_open_in_team(struct cw_opened_input *input, struct cw_team *team, const char *path,
                          const struct cw_settings *settings, struct cw_error *error)
{
	cw_trace_init(&input->trace, path);
	input->trace.team = team;
	return finish_opening(input, cw_recording_open(&input->trace, error), settings, error);
}

int cw_input_open(struct cw_opened_input *input, const char *path,
                  const struct cw_settings *settings, struct cw_error *error)
{
	char *newest = path ? NULL : cw_trace_find_newest();

	if (!path && !newest)
		return cw_fail(error, "there is no recording in this folder: name one, or make one "
		                      "with `causeway run -- PROGRAM`");

	int result =
		cw_import_open(&input->trace, path ? path : newest, settings->echo_record, error);

	free(newest);
	return finish_opening(input, result, settings, error);
}

int cw_input_protect(const char *input, const char *output, struct cw_error *error)
{
	struct stat from, to;

	if (input && output && !stat(input, &from) && !stat(output, &to) && S_ISREG(to.st_mode) &&
	    from.st_dev == to.st_dev && from.st_ino == to.st_ino)
		return cw_fail(error, "%s is the input, and would be lost: write to another file",
		               output);
	return 0;
}

int cw_input_open_operand(struct cw_opened_input *input, const struct cw_arguments *arguments,
                          const struct cw_settings *settings, struct cw_error *error)
{
	if (arguments->operands.count > 1)
		return cw_fail(error, "%s takes one input, but was also given %s",
		               arguments->command_name, arguments->operands.items[1]);
	const char *output =
		settings->export_path ? settings->export_path : settings->timeline.gui_trace;
	int result = cw_input_protect(arguments->operands.items[0], output, error);

	return result ? result
	              : cw_input_open(input, arguments->operands.items[0], settings, error);
}

void cw_input_close(struct cw_opened_input *input)
{
	cw_selection_free(&input->selection);
	cw_trace_close(&input->trace);
}

void cw_input_warn_of_losses(const struct cw_trace *trace)
{
	/* An importer's problems are all about the input, and name their file. */
	if (trace->is_imported) {
		cw_vec_each(problem, &trace->problems)
			cw_say("warning: %s", *problem);
		return;
	}
	for (size_t i = 0; i < CW_MIN(trace->nr_losses, MAX_WARNINGS); i++)
		cw_say("%s is incomplete: %s", trace->path, trace->problems.items[i]);
	if (trace->nr_losses > MAX_WARNINGS)
		cw_say("`causeway report` lists %zu more losses", trace->nr_losses - MAX_WARNINGS);
}
