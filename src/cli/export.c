#include "export/export.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output_file.h"
#include "sql/sql.h"

struct format {
	int (*write)(const struct cw_selection *selection, FILE *out, struct cw_error *error);
	const char *endings[3];
	bool has_only_samples;
	/* In place of `write`, for a format that needs more than a stream. */
	int (*write_file)(const struct cw_selection *selection, const struct cw_settings *settings,
	                  const struct cw_output_file *file, struct cw_error *error);
};

static int write_database(const struct cw_selection *selection, const struct cw_settings *settings,
                          const struct cw_output_file *file, struct cw_error *error)
{
	if (!file->draft)
		return cw_fail(error, "a database cannot go to a stream such as %s: name a file",
		               file->name);
	return cw_sql_export_database(selection, file->draft, error);
}

static int write_csv(const struct cw_selection *selection, const struct cw_settings *settings,
                     const struct cw_output_file *file, struct cw_error *error)
{
	return cw_sql_export_csv(selection, settings->sql.table, file->stream, error);
}

/* In the order of --format's choices. */
static const struct format formats[] = {
	{ cw_export_perfetto, { ".pftrace", ".perfetto-trace", ".perfetto" }, false },
	{ cw_export_chrome, { ".json" }, false },
	{ cw_export_pprof, { ".pb.gz", ".pprof" }, true },
	{ cw_export_folded, { ".folded", ".collapsed" }, true },
	{ NULL, { ".db", ".sqlite", ".sqlite3" }, .write_file = write_database },
	{ NULL, { ".csv" }, .write_file = write_csv },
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
	if (settings->sql.table && format->write_file != write_csv)
		return cw_fail(error, "--table is only for --format csv");

	int result = cw_input_open_operand(&input, arguments, settings, error);

	if (result)
		return result;
	result = cw_output_file_open(&file, settings->export_path, error);
	if (!result)
		result = cw_output_file_close(
			&file,
			format->write
				? format->write(&input.selection, file.stream, error)
				: format->write_file(&input.selection, settings, &file, error),
			error);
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
