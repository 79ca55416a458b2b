/* Completion scripts for bash and zsh. */
#include <ctype.h>

#include "base/buf.h"
#include "cli/manual.h"

#define HELP_TOPICS "options commands bash zsh man"

/* A new string: the literal words of a text such as "HZ|off", with spaces between. */
static char *choices_in(const char *text)
{
	cw_buf words = { 0 };

	for (const char *at = text; strchr(text, '|') && *(at += strspn(at, " |[]"));) {
		size_t length = strcspn(at, " |[]");

		if (islower((unsigned char)*at)) {
			cw_buf_append(&words, " ", words.count > 0);
			cw_buf_append(&words, at, length);
		}
		at += length;
	}
	return cw_buf_terminate(&words);
}

static bool is_list(const struct cw_setting *setting)
{
	return setting->parse == cw_parse_sources;
}

static char *choices_of(const struct cw_setting *setting)
{
	return choices_in(is_list(setting) ? CW_SOURCE_NAMES : setting->value);
}

static bool takes_path(const struct cw_setting *setting)
{
	static const char *const signs[] = { "FILE", "REC", "DIR", "LIB", "INPUT", "PATH" };

	for (size_t i = 0; i < CW_COUNT(signs); i++)
		if (strstr(setting->value, signs[i]))
			return true;
	return false;
}

static bool runs_program(const struct cw_command *command)
{
	return strstr(command->operands, " -- ");
}

static void put_command_names(FILE *out)
{
	for (const struct cw_command *command = cw_commands; command->name; command++)
		fprintf(out, "%s ", command->name);
}

static void put_bash_command(const struct cw_command *command, FILE *out)
{
	char *words = choices_in(command->operands);

	fprintf(out, "\t%s) runs=%s operands='%s' flags='", command->name,
	        runs_program(command) ? "yes" : "", words);
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++)
		if (setting->commands & command->bit)
			fprintf(out, " --%s", setting->name);
	fputs("'\n\t\tvalues=(", out);
	free(words);
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++) {
		if (!(setting->commands & command->bit) || !cw_setting_needs_value(setting))
			continue;
		words = takes_path(setting) ? cw_strdup("/") : choices_of(setting);
		fprintf(out, "\n\t\t\t[--%s]='%s'", setting->name, words);
		if (setting->letter)
			fprintf(out, " [-%c]='%s'", setting->letter, words);
		free(words);
	}
	fputs(") ;;\n", out);
}

void cw_completion_bash(FILE *out)
{
	fputs("# bash completion, from `causeway help bash`.\n"
	      "_causeway() {\n"
	      "\tlocal cur=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} i=2\n"
	      "\tlocal runs= operands= flags= flag= word\n"
	      "\tlocal -A values # of each flag that takes one: its choices, or / for a path\n"
	      "\tlocal commands='",
	      out);
	put_command_names(out);
	fputs("'\n"
	      "\tCOMPREPLY=()\n"
	      "\tif [[ ${COMP_WORDS[0]##*/} == " CW_RPT_NAME " ]]; then\n"
	      "\t\tcommand=timeline i=1\n"
	      "\telif ((COMP_CWORD == 1)); then\n"
	      "\t\tCOMPREPLY=($(compgen -W \"$commands help --help --prefix --version\" -- "
	      "\"$cur\"))\n"
	      "\t\treturn\n"
	      "\tfi\n"
	      "\tcase $command in\n"
	      "\thelp) COMPREPLY=($(compgen -W \"$commands " HELP_TOPICS "\" -- \"$cur\"))\n"
	      "\t\treturn ;;\n",
	      out);
	for (const struct cw_command *command = cw_commands; command->name; command++)
		put_bash_command(command, out);
	fputs("\tesac\n"
	      "\t# bash makes words of its own of = and :\n"
	      "\tfor (( ; i < COMP_CWORD; i++)); do\n"
	      "\t\tword=${COMP_WORDS[i]}\n"
	      "\t\tif [[ $word == [=:] ]]; then\n"
	      "\t\t\tflag=${COMP_WORDS[i-1]}\n"
	      "\t\telif [[ $flag ]]; then\n"
	      "\t\t\tflag=\n"
	      "\t\telif [[ $word == -?* && $word != -- ]]; then\n"
	      "\t\t\tflag=${values[$word]+$word}\n"
	      "\t\telif [[ $runs ]]; then\n"
	      "\t\t\t[[ $word == -- ]] && ((i++))\n"
	      "\t\t\tbreak\n"
	      "\t\tfi\n"
	      "\tdone\n"
	      "\t[[ $cur == = ]] && cur= flag=${COMP_WORDS[COMP_CWORD-1]}\n"
	      "\tif ((i < COMP_CWORD)) && declare -F _command_offset >/dev/null; then\n"
	      "\t\t_command_offset $i\n"
	      "\telif ((i < COMP_CWORD)) || [[ $flag && ${values[$flag]-} == / ]]; then\n"
	      "\t\tcompopt -o default 2>/dev/null\n"
	      "\telif [[ $flag ]]; then\n"
	      "\t\tword=${cur##*,}\n"
	      "\t\tCOMPREPLY=($(compgen -P \"${cur%\"$word\"}\" -W \"${values[$flag]-}\" -- "
	      "\"$word\"))\n"
	      "\telif [[ $cur == -* ]]; then\n"
	      "\t\tCOMPREPLY=($(compgen -W \"$flags\" -- \"$cur\"))\n"
	      "\telse\n"
	      "\t\tcompopt -o filenames 2>/dev/null\n"
	      "\t\t[[ $runs ]] && word=-c || word=-f\n"
	      "\t\tmapfile -t COMPREPLY < <(compgen $word -W \"$operands\" -- \"$cur\")\n"
	      "\tfi\n"
	      "\treturn 0\n"
	      "}\n"
	      "complete -F _causeway causeway " CW_RPT_NAME "\n",
	      out);
}

/* For a place between single quotes, in a description for _arguments or _describe. */
static void put_zsh_text(const char *text, size_t length, FILE *out)
{
	for (const char *at = text; at < text + length; at++)
		fprintf(out, *at == '\'' ? "'\\%c'" : strchr("[]:\\", *at) ? "\\%c" : "%c", *at);
}

/* `spelling` ends as _arguments wants it for that kind of flag. */
static void put_zsh_flag(const struct cw_setting *setting, char *spelling, FILE *out)
{
	const char *sentence_end = strstr(setting->help, ". ");

	fprintf(out, " \\\n\t\t\t'*%s[", spelling);
	put_zsh_text(setting->help,
	             sentence_end ? (size_t)(sentence_end - setting->help)
	                          : strlen(setting->help) - 1,
	             out);
	fputc(']', out);
	if (setting->value) {
		char *words = choices_of(setting);

		fputs(cw_setting_needs_value(setting) ? ":" : "::", out);
		put_zsh_text(setting->value, strlen(setting->value), out);
		fprintf(out,
		        takes_path(setting) ? ":_files"
		        : is_list(setting)  ? ":_values -s , source %s"
		        : *words            ? ":(%s)"
		                            : ": ",
		        words);
		free(words);
	}
	fputc('\'', out);
	free(spelling);
}

static void put_zsh_command(const struct cw_command *command, FILE *out)
{
	char *words = choices_in(command->operands);

	fprintf(out, "\t%s)\n\t\t_arguments -S", command->name);
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++) {
		if (!(setting->commands & command->bit))
			continue;
		put_zsh_flag(setting,
		             cw_format("--%s%s", setting->name,
		                       cw_setting_needs_value(setting) ? "="
		                       : setting->value                ? "=-"
		                                                       : ""),
		             out);
		if (setting->letter)
			put_zsh_flag(setting,
			             cw_format("-%c%s", setting->letter, setting->value ? "+" : ""),
			             out);
	}
	if (runs_program(command))
		fputs(" \\\n\t\t\t'(-)1:program: _command_names -e' '*:: :_causeway_program'", out);
	else if (*words)
		fprintf(out, " \\\n\t\t\t'1:input:_files' '*:action:(%s)'", words);
	else if (*command->operands)
		fputs(" \\\n\t\t\t'*:input:_files'", out);
	fputs(" ;;\n", out);
	free(words);
}

void cw_completion_zsh(FILE *out)
{
	fputs("#compdef causeway " CW_RPT_NAME "\n"
	      "# zsh completion, from `causeway help zsh`.\n"
	      "_causeway_program() {\n"
	      "\t[[ $words[1] == -- ]] && { shift words; ((CURRENT--)) }\n"
	      "\t_normal\n"
	      "}\n"
	      "_causeway() {\n"
	      "\tlocal command=timeline\n"
	      "\tlocal -a verbs=(",
	      out);
	for (const struct cw_command *command = cw_commands; command->name; command++) {
		fprintf(out, "\n\t\t'%s:", command->name);
		put_zsh_text(command->summary, strlen(command->summary), out);
		fputc('\'', out);
	}
	fputs("\n\t\t'help:Show help')\n"
	      "\tif [[ ${words[1]:t} != " CW_RPT_NAME " ]]; then\n"
	      "\t\t((CURRENT == 2)) && { _describe command verbs; return }\n"
	      "\t\tcommand=$words[2]\n"
	      "\t\tshift words\n"
	      "\t\t((CURRENT--))\n"
	      "\tfi\n"
	      "\tcase $command in\n"
	      "\thelp) compadd ",
	      out);
	put_command_names(out);
	fputs(HELP_TOPICS " ;;\n", out);
	for (const struct cw_command *command = cw_commands; command->name; command++)
		put_zsh_command(command, out);
	fputs("\tesac\n"
	      "}\n"
	      "if [[ $funcstack[1] == _causeway ]]; then\n"
	      "\t_causeway \"$@\"\n"
	      "else\n"
	      "\tcompdef _causeway causeway " CW_RPT_NAME "\n"
	      "fi\n",
	      out);
}
