#include "export/export.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output_file.h"

struct format {
	int (*write)(const struct cw_selection *selection, FILE *out, struct cw_error *error);
	const char *endings[3];
	bool has_only_samples;
};

/* In the order of --format's choices. */
static const struct format formats[] = {
	{ cw_export_perfetto, { ".pftrace", ".perfetto-trace", ".perfetto" }, false },
	{ cw_export_chrome, { ".json" }, false },
	{ cw_export_pprof, { ".pb.gz", ".pprof" }, true },
	{ cw_export_folded, { ".folded", ".collapsed" }, true },
	{ cw_export_lcov, { ".info", ".lcov" }, false },
	{ cw_export_coz, { ".coz" }, false },
};

static const struct format *choose_format(const struct cw_settings *settings)
{
	if (settings->format)
		return &formats[settings->format - 1];
	for (const struct format *format = formats; format < formats + CW_COUNT(formats); format++)
		for (size_t i = 0; i < CW_COUNT(format->endings) && format->endings[i]; i++)
			if (cw_text_ends_with(settings->export_path, format->endings[i]))
				return format;
	return NULL;
}

static int export_input(const struct cw_settings *settings, const struct cw_arguments *arguments,
                        struct cw_error *error)
{
	struct cw_opened_input input;
	struct cw_output_file file;

	if (!settings->export_path)
		return cw_fail(error, "export needs -o FILE");

	const struct format *format = choose_format(settings);

	if (!format)
		return cw_fail(error, "cannot tell the format from the name %s: give --format",
		               settings->export_path);

	int result = cw_input_open_operand(&input, arguments, settings, error);

	if (result)
		return result;
	result = cw_output_file_open(&file, settings->export_path, error);
	if (!result)
		result = cw_output_file_close(
			&file, format->write(&input.selection, file.stream, error), error);
	if (!result)
		cw_input_warn_of_losses(&input.trace);
	if (!result && format->has_only_samples && input.trace.stacks.count == 1)
		cw_say("%s has no CPU samples, which are all that this format holds",
		       input.trace.path);
	cw_input_close(&input);
	return result;
}

int cw_command_export(struct cw_settings *settings, const struct cw_arguments *arguments)
{
	struct cw_error error;

	return export_input(settings, arguments, &error) ? cw_exit_with(&error) : 0;
}
