#include "commands/flags.h"

#include <stdio.h>

#include "base/decimal.h"
#include "base/text.h"

const struct cw_flag cw_logging_flags[] = {
	{ "-v --verbose", "[LEVEL]", "VERBOSE" },
	{ "--debug", NULL, "DEBUG" },
	{ "--monochrome", NULL, "MONOCHROME" },
	{ 0 },
};

const char *cw_flag_name(const struct cw_flag *flag)
{
	const char *space = strrchr(flag->names, ' ');

	return space ? space + 1 : flag->names;
}

static bool has_name(const struct cw_flag *flag, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = flag->names; (at = strstr(at, name)); at++)
		if ((at == flag->names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

/* Any setting has a flag of its name. The flag lasts as long as the process. */
static const struct cw_flag *flag_of_setting(const char *name)
{
	char *key = cw_strdup(name + 2);

	for (char *at = key; (at = strchr(at, '-'));)
		*at = '_';

	const struct cw_compat_setting *setting = cw_compat_find(key);
	struct cw_flag *flag = setting ? cw_new(struct cw_flag) : NULL;

	if (flag)
		*flag = (struct cw_flag){ cw_strdup(name),
			                  setting->type == CW_TYPE_SWITCH ? NULL
			                  : setting->type == CW_TYPE_TEXT ? "VALUE..."
			                                                  : "NUMBER",
			                  setting->name };
	free(key);
	return flag;
}

static const struct cw_flag *find_flag(const struct cw_command_line *line, const char *name)
{
	for (size_t i = 0; i < CW_COUNT(line->tables); i++)
		for (const struct cw_flag *flag = line->tables[i]; flag && flag->names; flag++)
			if (has_name(flag, name))
				return flag;
	return line->takes_settings && cw_text_starts_with(name, "--") ? flag_of_setting(name)
	                                                               : NULL;
}

static _Noreturn void show_help(const struct cw_command_line *line)
{
	printf("Usage: %s %s\n\n%s\n\n", line->name, line->usage, line->summary);
	for (size_t i = 0; i < CW_COUNT(line->tables); i++) {
		for (const struct cw_flag *flag = line->tables[i]; flag && flag->names; flag++) {
			cw_text_vec names = cw_compat_split(flag->names, " ");
			char *joined = cw_compat_join(names.items, names.count, ", ");
			char *first =
				cw_strndup(flag->settings ? flag->settings : "",
			                   flag->settings ? strcspn(flag->settings, " ,") : 0);
			const struct cw_compat_setting *setting = cw_compat_find(first);

			printf("  %s %s\n      %s%s\n", joined,
			       flag->values ? flag->values : "[ON|OFF]",
			       flag->is_unmatched || (setting && setting->is_unmatched)
			               ? "No counterpart: "
			               : "",
			       !flag->help && setting ? setting->help : flag->help);
			free(first);
			free(joined);
			cw_text_vec_free(&names);
		}
	}
	if (line->takes_settings)
		printf("\nEvery setting also has a flag of its name, as in --use-pid=off.\n");
	printf("\nThis command is served by Causeway " CW_VERSION "; see its docs/migrating.md.\n");
	exit(0);
}

int cw_flag_set(const char *settings, const char *text, const char *flag, struct cw_error *error)
{
	cw_text_vec names = cw_compat_split(settings, " ");
	int result = 0;

	cw_vec_each(name, &names)
		if (!result)
			result = cw_compat_set(cw_compat_find(*name), text, CW_FROM_FLAG, flag,
			                       error);
	cw_text_vec_free(&names);
	return result;
}

static int apply(const struct cw_given_flag *given, struct cw_error *error)
{
	const struct cw_flag *flag = given->flag;
	const cw_text_vec *values = &given->values;
	cw_text_vec targets = cw_compat_split(flag->settings ? flag->settings : "", ",");
	bool is_off = !flag->values && values->count && !cw_compat_truth(*values->items);
	int result = flag->turns_on && !is_off
	                     ? cw_flag_set(flag->turns_on, "on", cw_flag_name(flag), error)
	                     : 0;

	/* A bare -v is level 1, and a bare switch is on. */
	if (!result && targets.count == 1 && !values->count &&
	    !strstr(flag->values ? flag->values : "", "..."))
		result = cw_flag_set(*targets.items, "1", cw_flag_name(flag), error);
	for (size_t i = 0; !result && i < CW_MIN(targets.count, values->count); i++) {
		char *text = cw_compat_join(values->items + i,
		                            i + 1 < targets.count ? 1 : values->count - i,
		                            strcmp(targets.items[i], "CONFIG_FILE") ? " " : ":");

		result = cw_flag_set(targets.items[i], text, cw_flag_name(flag), error);
		free(text);
	}
	cw_text_vec_free(&targets);
	return result;
}

static bool is_value(const struct cw_flag *flag, const char *word)
{
	if (!word || !flag->values)
		return word && cw_compat_truth(word) >= 0;
	return *word != '-' || cw_is_digit(word[1]);
}

static int take_values(struct cw_given_flag *given, const char *attached, struct cw_error *error)
{
	const struct cw_flag *flag = given->flag;
	cw_text_vec places = cw_compat_split(flag->values ? flag->values : "[ON]", " ");
	size_t most = flag->values && strstr(flag->values, "...") ? SIZE_MAX : places.count,
	       least = 0;

	cw_vec_each(place, &places)
		least += **place != '[';
	cw_text_vec_free(&places);
	if (attached && (!most || (!flag->values && cw_compat_truth(attached) < 0)))
		return cw_fail(error, "%s: expected %s, not \"%.200s\"", cw_flag_name(flag),
		               most ? "ON or OFF" : "no value", attached);
	if (attached)
		cw_vec_push(&given->values, cw_strdup(attached));
	while (!attached && given->values.count < most && is_value(flag, *given->end))
		cw_vec_push(&given->values, cw_strdup(*given->end++));
	if (given->values.count < least)
		return cw_fail(error, "%s needs a value: %s", cw_flag_name(flag), flag->values);
	given->nr_own_values = given->values.count;
	return apply(given, error);
}

static int add_flag(struct cw_command_line *line, const struct cw_flag *flag, char **word,
                    const char *attached, struct cw_error *error)
{
	cw_vec_push(&line->given, (struct cw_given_flag){ flag, word, word + 1 });
	return take_values(cw_vec_last(&line->given), attached, error);
}

/* Such as -TPHD. */
static bool is_run_of_letters(const struct cw_command_line *line, const char *word)
{
	for (const char *at = word + 1; *at; at++)
		if (!find_flag(line, (char[]){ '-', *at, 0 }))
			return false;
	return word[1];
}

static int take_flag(struct cw_command_line *line, char **word, struct cw_error *error)
{
	const char *equals = strchr(*word, '=');
	char *name = cw_strndup(*word, strcspn(*word, "="));
	const struct cw_flag *flag = find_flag(line, name);
	int result = 0;

	free(name);
	if (flag)
		return add_flag(line, flag, word, equals ? equals + 1 : NULL, error);
	if (!strcmp(*word, "-h") || !strcmp(*word, "-?") || !strcmp(*word, "--help"))
		show_help(line);
	if (!strcmp(*word, "--version"))
		exit(printf("%s, served by Causeway " CW_VERSION "\n", line->name) < 0);
	if (!is_run_of_letters(line, *word))
		return cw_fail(error, "%s has no option %s; see `%s --help`", line->name, *word,
		               line->name);
	for (const char *at = *word + 1; *at && !result; at++) {
		flag = find_flag(line, (char[]){ '-', *at, 0 });
		result = add_flag(line, flag, word, at[1] && !flag->values ? "on" : NULL, error);
	}
	return result;
}

int cw_flags_parse(struct cw_command_line *line, char **words, struct cw_error *error)
{
	line->words = words;
	for (; *words && **words == '-' && strcmp(*words, "--") != 0;
	     words = cw_vec_last(&line->given)->end)
		if (take_flag(line, words, error))
			return -EINVAL;
	line->command = words + (*words && !strcmp(*words, "--"));
	/* A stray word before the program's would be run in its place. */
	for (char **word = words; line->given.count && line->command == words && *word; word++)
		if (!strcmp(*word, "--"))
			return cw_fail(error, "%s does not take \"%.200s\"; see `%s --help`",
			               cw_flag_name(cw_vec_last(&line->given)->flag), *words,
			               line->name);
	/* So that the first use of a flag has the words of all. */
	cw_vec_each(given, &line->given) {
		cw_text_vec *first = (cw_text_vec *)cw_flag_values(line, cw_flag_name(given->flag));

		for (size_t i = 0; first != &given->values && i < given->values.count; i++)
			cw_vec_push(first, cw_strdup(given->values.items[i]));
	}
	return 0;
}

const cw_text_vec *cw_flag_values(const struct cw_command_line *line, const char *name)
{
	cw_vec_each(given, &line->given)
		if (has_name(given->flag, name))
			return &given->values;
	return NULL;
}

const char *cw_flag_text(const struct cw_command_line *line, const char *name,
                         const char *otherwise)
{
	const cw_text_vec *values = cw_flag_values(line, name);

	return values && values->count ? *cw_vec_last(values) : otherwise;
}

bool cw_flag_is_on(const struct cw_command_line *line, const char *name)
{
	return cw_flag_values(line, name) && cw_compat_truth(cw_flag_text(line, name, "on"));
}

int cw_flag_check(const struct cw_command_line *line, const char *name, const char *choices,
                  struct cw_error *error)
{
	const cw_text_vec *values = cw_flag_values(line, name);

	for (size_t i = 0; values && i < values->count; i++)
		if (!cw_compat_is_among(values->items[i], choices, '|'))
			return cw_fail(error, "%s: expected %s, not \"%.200s\"", name, choices,
			               values->items[i]);
	return 0;
}

int cw_flag_count(const struct cw_command_line *line, const char *name, uint64_t *value,
                  struct cw_error *error)
{
	const char *text = cw_flag_text(line, name, NULL);

	if (text && (!*text || text[strspn(text, "0123456789")]))
		return cw_fail(error, "%s: expected a whole number, not \"%.200s\"", name, text);
	*value = text ? strtoull(text, NULL, 10) : *value;
	return 0;
}

void cw_flags_tell_unmatched(const struct cw_command_line *line)
{
	cw_vec_each(given, &line->given)
		if (given->flag->is_unmatched &&
		    cw_flag_values(line, cw_flag_name(given->flag)) == &given->values)
			cw_compat_tell(cw_flag_name(given->flag), given->flag->help);
}
