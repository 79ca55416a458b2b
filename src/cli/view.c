#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/desktop.h"
#include "cli/input.h"
#include "cli/output_file.h"
#include "export/page.h"

/* The input's name in the current folder, with .html for its ending. A new string. */
static char *default_path(const char *input)
{
	char *real = realpath(input, NULL);
	char *stem = cw_strdup(real && strcmp(input, "-") != 0 ? cw_text_basename(real) : "");

	for (int endings = 1 + cw_text_ends_with(stem, ".gz"); endings--;) {
		char *dot = strrchr(stem, '.');

		if (dot && dot != stem)
			*dot = '\0';
	}

	char *path = cw_format("%s.html", *stem ? stem : "causeway");

	free(stem);
	free(real);
	return path;
}

static bool is_someone_elses(const char *path)
{
	char start[sizeof(CW_PAGE_SIGNATURE)];

	return !access(path, F_OK) && (cw_file_read_text(start, sizeof(start), "%s", path) ||
	                               strcmp(start, CW_PAGE_SIGNATURE) != 0);
}

static void announce(const char *path, const struct cw_page_outcome *outcome)
{
	if (outcome->nr_source_files)
		cw_say("wrote %s (%s), which holds %zu source %s", path,
		       cw_text_bytes(outcome->bytes).text, outcome->nr_source_files,
		       cw_text_plural(outcome->nr_source_files, "file", "files"));
	else
		cw_say("wrote %s (%s)", path, cw_text_bytes(outcome->bytes).text);
	if (outcome->cell_ns)
		cw_say("its timeline merges spans shorter than %s; --from and --to give a part in "
		       "full detail",
		       cw_text_duration(outcome->cell_ns).text);
}

static int write_page(struct cw_opened_input *input, const char *path,
                      const struct cw_settings *settings, struct cw_error *error)
{
	struct cw_page_options options = { settings->no_source, settings->selection.region };
	struct cw_page_outcome outcome;
	struct cw_output_file file;

	if (!settings->export_path && is_someone_elses(path))
		return cw_fail(error,
		               "%s exists, and is no page of Causeway's: name a file with -o",
		               path);

	int result = cw_output_file_open(&file, path, error);

	if (result)
		return result;

	bool is_a_file = file.draft;

	result = cw_page_of_run(&input->selection, &options, file.stream, &outcome, error);
	result = cw_output_file_close(&file, result, error);
	if (result)
		return result;
	cw_input_warn_of_losses(&input->trace);
	if (is_a_file)
		announce(path, &outcome);
	if (is_a_file && !settings->no_open)
		cw_desktop_open(path);
	return 0;
}

int cw_command_view(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_opened_input input;
	struct cw_error error;

	if (cw_input_open_operand(&input, arguments, settings, &error))
		return cw_exit_with(&error);

	char *path = settings->export_path ? cw_strdup(settings->export_path)
	                                   : default_path(input.trace.path);
	int result = write_page(&input, path, settings, &error);

	free(path);
	cw_input_close(&input);
	return result ? cw_exit_with(&error) : 0;
}
