/* -avail --generate-config. */
#include <unistd.h>

#include "base/text.h"
#include "commands/avail.h"
#include "outputs/metadata.h"
#include "settings/path_keys.h"

typedef void config_writer(const cw_setting_vec *settings, bool is_detailed, FILE *out);

static void write_text(const cw_setting_vec *settings, bool is_detailed, FILE *out)
{
	fprintf(out,
	        "# Settings for %s, as served by Causeway " CW_VERSION
	        ". Variables override them.\n\n",
	        cw_spelling->command);
	cw_vec_each(setting, settings) {
		const char *value = cw_compat_value(setting),
			   *quote = strchr(value, '#') ? "\"" : "";

		if (is_detailed)
			fprintf(out, "\n# %s%s\n", setting->is_unmatched ? "No counterpart: " : "",
			        setting->help);
		fprintf(out, "%s%-36s =%s%s%s%s\n", cw_spelling->prefix, setting->name,
		        *value ? " " : "", quote, value, quote);
	}
}

static void write_json(const cw_setting_vec *settings, bool is_detailed, FILE *out)
{
	struct cw_json json = { out, .break_depth = 3 };

	cw_json_open(&json, NULL, '{');
	cw_json_open(&json, cw_spelling->command, '{');
	cw_json_open(&json, "settings", '{');
	cw_vec_each(setting, settings)
		cw_write_setting_json(&json, setting, is_detailed);
	while (json.depth)
		cw_json_close(&json, '}');
}

static void write_element(const char *name, const char *text, FILE *out)
{
	fprintf(out, "<%s>", name);
	for (; *text; text++) {
		if (strchr("<>&", *text))
			fputs(*text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;", out);
		else
			putc(*text, out);
	}
	fprintf(out, "</%s>", name);
}

static void write_xml(const cw_setting_vec *settings, bool is_detailed, FILE *out)
{
	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<timemory_xml>\n <%s>\n  <settings>\n",
	        cw_spelling->command);
	cw_vec_each(setting, settings) {
		fprintf(out, "   <%s%s>", cw_spelling->prefix, setting->name);
		write_element("value", cw_compat_value(setting), out);
		if (is_detailed)
			write_element("description", setting->help, out);
		fprintf(out, "</%s%s>\n", cw_spelling->prefix, setting->name);
	}
	fprintf(out, "  </settings>\n </%s>\n</timemory_xml>\n", cw_spelling->command);
}

static const struct format {
	const char *name, *title, *ending;
	config_writer *write;
} formats[] = {
	{ "json", "JSON", ".json", write_json },
	{ "xml", "XML", ".xml", write_xml },
	{ "", "text", ".txt", write_text },
	{ "txt", "text", ".cfg", write_text },
};

static int write_file(const struct cw_listing *listing, const struct format *format,
                      const char *path, struct cw_error *error)
{
	const struct cw_command_line *line = listing->line;
	struct cw_output_file file;

	if (!access(path, F_OK) && !cw_flag_is_on(line, "--force"))
		return cw_fail(error, "%s already exists; replace it with --force", path);
	if (cw_make_folders_for(path, error) || cw_output_file_open(&file, path, error))
		return -EINVAL;

	cw_setting_vec settings = cw_listed_settings(listing);

	/* The file should not name those that it was made from. */
	cw_vec_each(setting, &settings)
		if (!strcmp(setting->name, "CONFIG_FILE"))
			setting->given = NULL;
	format->write(&settings,
	              cw_flag_is_on(line, "--all") || cw_flag_is_on(line, "--description"),
	              file.stream);
	cw_vec_free(&settings);
	if (cw_output_file_close(&file, 0, error))
		return -EINVAL;
	printf("Outputting %s configuration file '%s'\n", format->title, path);
	return 0;
}

int cw_generate_config(const struct cw_listing *listing, struct cw_error *error)
{
	const struct cw_command_line *line = listing->line;
	const cw_text_vec *names = cw_flag_values(line, "--config-format");

	if (cw_flag_check(line, "--config-format", "txt|json|xml", error))
		return -EINVAL;

	char *usual = cw_format("%s-config", cw_spelling->command);
	char *stem = cw_keys_expand(cw_flag_text(line, "--generate-config", usual), true);
	char *list = names ? cw_compat_join(names->items, names->count, " ") : cw_strdup("");
	const struct format *implied = NULL;
	int result = 0;

	for (const struct format *format = formats;
	     !implied && format < formats + CW_COUNT(formats); format++)
		if (cw_text_ends_with(stem, format->ending))
			stem[strlen(stem) - strlen((implied = format)->ending)] = 0;
	for (const struct format *format = formats; !result && format < formats + CW_COUNT(formats);
	     format++) {
		bool is_named =
			*format->name &&
			cw_compat_is_among(format->name, names || implied ? list : "txt", ' ');
		char *path = cw_format("%s%s", stem, format->ending);

		if (format == implied ||
		    (is_named && !(implied && implied->write == format->write)))
			result = write_file(listing, format, path, error);
		free(path);
	}
	free(list);
	free(stem);
	free(usual);
	return result;
}
