/* Command lines as rocprof-sys has them: a flag takes all the words up to the next flag. */
#pragma once

#include "settings/settings.h"

struct cw_flag {
	const char *names; /* as in "-c --config"; the last is the one to ask for */
	/* "" for none, NULL for an optional ON or OFF. Brackets make a word optional, and "..."
	 * any. */
	const char *values;
	/* Settings that get its words: commas go from word to word, and spaces give one to several.
	 */
	const char *settings;
	const char *help;     /* NULL shows the setting's */
	const char *turns_on; /* further settings */
	bool is_unmatched;    /* then `help` is the nearest way */
};

struct cw_given_flag {
	const struct cw_flag *flag;
	char **first, **end; /* its words in the command line */
	cw_text_vec values;  /* in a flag's first use, those of the later ones follow */
	size_t nr_own_values;
};

struct cw_command_line {
	const char *name; /* of the command */
	const char *usage, *summary;
	const struct cw_flag *tables[4]; /* each ends with NULL names */
	bool takes_settings;             /* as --use-pid and the like */

	char **words, **command;
	CW_VEC(struct cw_given_flag) given;
};

extern const struct cw_flag cw_logging_flags[];

/* Applies the settings. Prints and exits for --help and --version. */
int cw_flags_parse(struct cw_command_line *line, char **words, struct cw_error *error);
const char *cw_flag_name(const struct cw_flag *flag);
/* The words of all its uses, or NULL if it was not given. */
const cw_text_vec *cw_flag_values(const struct cw_command_line *line, const char *name);
/* The last word, or `otherwise`. */
const char *cw_flag_text(const struct cw_command_line *line, const char *name,
                         const char *otherwise);
bool cw_flag_is_on(const struct cw_command_line *line, const char *name);
/* Fails unless each of its words is among the choices, which bars part. */
int cw_flag_check(const struct cw_command_line *line, const char *name, const char *choices,
                  struct cw_error *error);
/* A whole number that is not negative. Leaves `value` alone if the flag was not given. */
int cw_flag_count(const struct cw_command_line *line, const char *name, uint64_t *value,
                  struct cw_error *error);
/* Sets each of the settings that spaces part. */
int cw_flag_set(const char *settings, const char *text, const char *flag, struct cw_error *error);
void cw_flags_tell_unmatched(const struct cw_command_line *line);
