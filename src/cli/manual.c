/* Man pages, in roff. */
#include "cli/manual.h"

#include <ctype.h>

/* Text in backquotes comes out bold. */
static void put_text(const char *text, FILE *out)
{
	bool is_bold = false;

	for (const char *at = text; *at; at++) {
		if ((*at == '.' || *at == '\'') && (at == text || at[-1] == '\n'))
			fputs("\\&", out);
		if (*at == '`')
			fputs((is_bold = !is_bold) ? "\\fB" : "\\fR", out);
		else if (strchr("\\-'^~", *at))
			fputs(*at == '\\'   ? "\\e"
			      : *at == '-'  ? "\\-"
			      : *at == '\'' ? "\\(aq"
			      : *at == '^'  ? "\\(ha"
			                    : "\\(ti",
			      out);
		else
			fputc(*at, out);
	}
}

/* `request` is roff, and the rest makes a line of text. */
static CW_PRINTF(3, 4) void put(FILE *out, const char *request, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = cw_vformat(format, arguments);
	va_end(arguments);

	fputs(request, out);
	put_text(text, out);
	fputc('\n', out);
	free(text);
}

static void put_heading(const char *name, const char *summary, FILE *out)
{
	fputs(".TH ", out);
	for (const char *at = name; *at; at++)
		fputc(toupper((unsigned char)*at), out);
	fputs(" 1 \"\" \"causeway " CW_VERSION "\" \"Causeway Manual\"\n.nh\n.ad l\n", out);
	put(out, ".SH NAME\n", "%s - %c%s", name, tolower((unsigned char)*summary), summary + 1);
}

static void put_option(const struct cw_setting *setting, FILE *out)
{
	char *flag = cw_help_spell_flag(setting), *variable = cw_setting_variable(setting);

	put(out, ".TP\n", "`%s`", flag);
	put(out, "", "%s", setting->help);
	if (setting->fallback)
		put(out, "", "Default: %s.", setting->fallback);
	if (!setting->is_flag_only)
		put(out, "", "Variable: `%s`.", variable);
	free(variable);
	free(flag);
}

static void put_command(const struct cw_command *command, FILE *out)
{
	char *name = cw_format("causeway-%s", command->name);

	put_heading(name, command->summary, out);
	put(out, ".SH SYNOPSIS\n", "`causeway %s` [OPTIONS]%s", command->name, command->operands);
	put(out, ".SH DESCRIPTION\n", "%s", command->details);
	fputs(".SH OPTIONS\n", out);
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++)
		if (setting->commands & command->bit)
			put_option(setting, out);
	fputs(".SH EXAMPLES\n.nf\n", out);
	put_text(command->examples, out);
	put(out, ".fi\n.SH SEE ALSO\n", "`causeway`(1)");
	free(name);
}

static void put_overview(FILE *out)
{
	put_heading("causeway", "Profile CPU threads, Python, OpenMP, MPI and GPUs", out);
	put(out, ".SH SYNOPSIS\n", "`causeway` COMMAND [OPTIONS]");
	put(out, ".SH DESCRIPTION\n",
	    "Causeway shows where a program's time goes. It needs no privilege and no rebuild.\n"
	    "Start with `causeway run -- ./app`, and then `causeway report --tree`.");
	fputs(".SH COMMANDS\n", out);
	for (const struct cw_command *command = cw_commands; command->name; command++)
		put(out, ".TP\n", "`causeway-%s`(1)\n%s.", command->name, command->summary);
	put(out, ".TP\n",
	    "`causeway help` TOPIC\n"
	    "Prints a command's help; `options`, a table of them all; `commands`, their names;\n"
	    "`bash` or `zsh`, a completion script; or `man` [COMMAND], a page like this one.");
	put(out, ".SH OPTIONS\n.TP\n", "`--version`\nPrint the version.");
	put(out, ".TP\n", "`--prefix`\nPrint the folder that holds bin, include, lib and share.");
	put(out, ".SH ENVIRONMENT\n",
	    "Most options have a variable, such as `CAUSEWAY_SAMPLE`, and a key in the file that\n"
	    "`--config` names, such as `sample = 500`. A flag overrides a variable, which\n"
	    "overrides the file.");
	put(out, ".SH EXIT STATUS\n",
	    "0 on success, 1 if a check that was asked for fails, and 2 after a usage or input\n"
	    "error. A command that runs a program exits as that did.");
	put(out, ".SH SEE ALSO\n", "The whole manual is in share/doc/causeway under the prefix.");
}

void cw_manual_page(const struct cw_command *command, FILE *out)
{
	if (command)
		put_command(command, out);
	else
		put_overview(out);
}
