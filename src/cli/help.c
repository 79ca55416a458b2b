#include "cli/commands.h"

#define HELP_COLUMNS 80u
#define HELP_INDENT 28u

void cw_help_overview(FILE *out)
{
	fputs("Causeway shows where a program's time goes, on its CPU threads and its GPUs.\n\n"
	      "Usage: causeway COMMAND [OPTIONS]\n\nCommands:\n",
	      out);
	for (const struct cw_command *command = cw_commands; command->name; command++)
		fprintf(out, "  %-8s %s\n", command->name, command->summary);
	fputs("\nStart with:\n"
	      "  causeway run -- ./app ARGS\n"
	      "  causeway report --tree\n\n"
	      "`causeway COMMAND --help` tells more; `causeway --version` gives the version.\n",
	      out);
}

char *cw_help_spell_flag(const struct cw_setting *setting)
{
	char letter[] = { '-', setting->letter, ',', ' ', 0 };

	return cw_format("%s--%s%s%s", setting->letter ? letter : "", setting->name,
	                 cw_setting_needs_value(setting) ? " " : "",
	                 setting->value ? setting->value : "");
}

static void print_wrapped(const char *text, size_t column, FILE *out)
{
	for (bool is_first = true; *text; is_first = false) {
		size_t length = strcspn(text, " ");

		if (is_first ? column + 2 > HELP_INDENT : column + 1 + length > HELP_COLUMNS) {
			fputc('\n', out);
			column = 0;
		}
		column += (size_t)fprintf(out, "%*s%.*s",
		                          column < HELP_INDENT ? (int)(HELP_INDENT - column) : 1,
		                          "", (int)length, text);
		text += length + (text[length] == ' ');
	}
	fputc('\n', out);
}

void cw_help_command(const struct cw_command *command, FILE *out)
{
	fprintf(out, "Usage: causeway %s [OPTIONS]%s\n\n%s\n\nOptions:\n", command->name,
	        command->operands, command->details);
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++) {
		if (!(setting->commands & command->bit))
			continue;

		char *flag = cw_help_spell_flag(setting);
		char *help = setting->fallback ? cw_format("%s Default: %s.", setting->help,
		                                           setting->fallback)
		                               : cw_strdup(setting->help);

		print_wrapped(help,
		              (size_t)fprintf(out, "  %s%s", setting->letter ? "" : "    ", flag),
		              out);
		free(help);
		free(flag);
	}
	fprintf(out,
	        "\nExamples:\n%s\n`causeway help options` gives the variables that stand for "
	        "these.\n",
	        command->examples);
}

static void print_table_row(const struct cw_setting *setting, FILE *out)
{
	char *flag = cw_help_spell_flag(setting), *variable = cw_setting_variable(setting);

	fputs("| `", out);
	for (const char *at = flag; *at; at++)
		fprintf(out, *at == '|' ? "\\%c" : "%c", *at);
	fprintf(out, "` | %s | %s | ", setting->help, setting->fallback ? setting->fallback : "");
	if (!setting->is_flag_only)
		fprintf(out, "`%s` ", variable);
	fputs("|\n", out);
	free(variable);
	free(flag);
}

void cw_help_options(FILE *out)
{
	fputs("# Options\n\n"
	      "`causeway help options` prints this page.\n\n"
	      "A flag overrides a variable, which overrides the config file. The lists of "
	      "`--trace` and\n"
	      "`--no-trace` add up. Every option that has a variable, but for `--config`, is also "
	      "a key in\n"
	      "that file: `sample-source = timer`. Lines that start with `#` are comments, and a "
	      "value may be\n"
	      "quoted. The file is UTF-8 or UTF-16, of at most 1 MiB. In sizes, K, M and G are "
	      "powers of 1024,\n"
	      "and kB, MB and GB are powers of 1000.\n",
	      out);
	for (const struct cw_command *command = cw_commands; command->name; command++) {
		fprintf(out, "\n## causeway %s\n\n```\ncauseway %s [OPTIONS]%s\n```\n\n%s\n\n",
		        command->name, command->name, command->operands, command->details);
		fputs("| Option | Meaning | Default | Variable |\n|---|---|---|---|\n", out);
		for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++)
			if (setting->commands & command->bit)
				print_table_row(setting, out);
	}
}
