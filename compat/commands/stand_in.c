#include "commands/stand_in.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/program.h"
#include "cli/install.h"
#include "cli/output_file.h"
#include "settings/path_keys.h"

#define HEAD                                                                               \
	"#!/bin/sh\n# Stands in for a rewritten binary: Causeway patches the original at " \
	"launch.\n"

static void write_word(FILE *out, const char *word)
{
	char *quoted = cw_text_shell_word(word);

	fprintf(out, " %s", quoted);
	free(quoted);
}

/* The others have done their work, or had their note, by now. */
static bool is_for_each_run(const struct cw_flag *flag)
{
	return !flag->is_unmatched && !strstr(flag->names, "--output") &&
	       !strstr(flag->names, "--print-") && !strstr(flag->names, "--command") &&
	       !strstr(flag->names, "--config");
}

/* As in a rewritten binary, the config files' values become defaults and the files may go. */
static void write_config(const cw_text_vec *exported, FILE *out)
{
	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++) {
		const struct cw_compat_setting *setting = &cw_compat_settings[i];

		if (!setting->in_file)
			continue;

		char *entry =
			cw_format("%s%s=%s", cw_spelling->prefix, setting->name, setting->in_file);

		write_word(out, "--env");
		write_word(out, entry);
		free(entry);
	}
	cw_vec_each(entry, exported) {
		write_word(out, "--env");
		write_word(out, *entry);
	}
}

static void write_script(const struct cw_command_line *line, const char *program,
                         const cw_text_vec *exported, FILE *out)
{
	char *prefix = cw_install_prefix(), *self = cw_format("%s/bin/%s", prefix, line->name);

	fputs(HEAD "exec", out);
	write_word(out, self);
	fputs(" " CW_STAND_IN_FLAG " \"$0\"", out);
	cw_vec_each(given, &line->given) {
		if (!is_for_each_run(given->flag))
			continue;
		write_word(out, cw_flag_name(given->flag));
		for (size_t i = 0; i < given->nr_own_values; i++)
			write_word(out, given->values.items[i]);
	}
	if (cw_flag_values(line, "--config"))
		write_config(exported, out);
	write_word(out, "--");
	write_word(out, program);
	fputs(" \"$@\"\n", out);
	free(self);
	free(prefix);
}

static int write_file(const struct cw_command_line *line, const char *program, const char *path,
                      const cw_text_vec *exported, struct cw_error *error)
{
	struct cw_output_file file;
	struct stat from, to;
	mode_t mask = umask(0);

	umask(mask);
	if (!stat(program, &from) && !stat(path, &to) && from.st_dev == to.st_dev &&
	    from.st_ino == to.st_ino)
		return cw_fail(error,
		               "%s is the program itself, and would be lost: choose another name",
		               path);
	if (cw_make_folders_for(path, error) || cw_output_file_open(&file, path, error))
		return -EINVAL;
	write_script(line, program, exported, file.stream);
	if (file.draft)
		fchmod(fileno(file.stream), 0777 & ~mask);
	if (cw_output_file_close(&file, 0, error))
		return -EINVAL;
	cw_say("binary rewriting (-o) has no counterpart: %s is a script that patches %s at "
	       "launch, as `%s -- PROGRAM` does",
	       path, program, line->name);
	return 0;
}

char *cw_stand_in_path(const struct cw_command_line *line)
{
	const char *given = cw_flag_text(line, "--output", NULL);

	return given ? cw_strdup(given) : cw_format("%s.inst", cw_text_basename(*line->command));
}

int cw_stand_in_write(const struct cw_command_line *line, const char *program,
                      const cw_text_vec *exported, struct cw_error *error)
{
	char *path = cw_stand_in_path(line);
	int result = write_file(line, program, path, exported, error);

	free(path);
	return result;
}

bool cw_is_stand_in(const char *program)
{
	char *path = cw_program_find(program), start[sizeof(HEAD)] = "";

	if (path)
		cw_file_read_text(start, sizeof(start), "%s", path);
	free(path);
	return !strcmp(start, HEAD);
}
