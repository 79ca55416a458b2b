/* Gathering settings from flags and variables. */
#include "cli/settings.h"

#include <ctype.h>

struct flag {
	const struct cw_setting *setting;
	const char *text;
	char *joined; /* the text, if that was several words */
};

typedef CW_VEC(struct flag) flag_vec;

char *cw_setting_variable(const struct cw_setting *setting)
{
	char *name = cw_format("CAUSEWAY_%s", setting->name);

	for (char *at = name; *at; at++)
		*at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
	return name;
}

int cw_setting_apply(const struct cw_setting *setting, const char *text, const char *where,
                     struct cw_settings *settings, struct cw_error *error)
{
	struct cw_error expected;

	if (setting->parse(setting, text, (char *)settings + setting->offset, &expected))
		return cw_fail(error, "%s: expected %s, not \"%.200s\"", where, expected.message,
		               text);
	return 0;
}

/* Whether the name begins with those characters. Dashes and underscores count as the same. */
static bool begins_with(const char *name, const char *start, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (name[i] != start[i] &&
		    !(name[i] && strchr("-_", name[i]) && strchr("-_", start[i])))
			return false;
	return true;
}

static const struct cw_setting *find_long_flag(const char *name, size_t length, unsigned command)
{
	const struct cw_setting *longer = NULL;
	size_t nr_longer = 0;

	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++) {
		if (!(setting->commands & command) || !begins_with(setting->name, name, length))
			continue;
		if (!setting->name[length])
			return setting;
		longer = setting;
		nr_longer++;
	}
	/* rpt lets a flag be shortened. */
	return command == CW_COMMAND_TIMELINE && nr_longer == 1 ? longer : NULL;
}

/* `word` is "-x", "-xVALUE", "--name" or "--name=VALUE". Gives the value if it has one. */
static const struct cw_setting *find_flag(const char *word, unsigned command, const char **text)
{
	size_t length = word[1] == '-' ? strcspn(word, "=") : 2;

	*text = !word[length] ? NULL : word + length + (word[1] == '-');
	if (word[1] == '-')
		return find_long_flag(word + 2, length - 2, command);
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++)
		if (setting->letter == word[1] && (setting->value || !*text) &&
		    setting->commands & command)
			return setting;
	return NULL;
}

/* Joins the numbers after *word to the flag's value, and moves past them. */
static void take_numbers(struct flag *flag, char ***word)
{
	for (const char *next; (next = (*word)[1]) && *next && !next[strspn(next, "0123456789")];
	     ++*word) {
		char *longer = cw_format("%s %s", flag->text, next);

		free(flag->joined);
		flag->text = flag->joined = longer;
	}
}

/* SQL may begin with a comment. */
static bool is_flag(const char *word)
{
	return *word == '-' && word[1] && strncmp(word, "-- ", 3) != 0;
}

static int split_words(struct cw_arguments *arguments, flag_vec *flags, struct cw_error *error)
{
	bool takes_flags = true;

	for (char **word = arguments->words; *word; word++) {
		struct flag flag = { 0 };

		if (takes_flags && !strcmp(*word, "--")) {
			takes_flags = false;
		} else if (!takes_flags || !is_flag(*word)) {
			cw_vec_push(&arguments->operands, *word);
			/* What follows the program's name is the program's. */
			takes_flags &= !(arguments->command & (CW_COMMAND_RUN | CW_COMMAND_CAUSAL));
		} else if (!(flag.setting = find_flag(*word, arguments->command, &flag.text))) {
			return cw_fail(error, "%s has no option %s; see `%s%s --help`",
			               arguments->command_name, *word,
			               strcmp(arguments->command_name, CW_RPT_NAME) != 0
			                       ? "causeway "
			                       : "",
			               arguments->command_name);
		} else if (!flag.text && cw_setting_needs_value(flag.setting) &&
		           (!word[1] || !strcmp(word[1], "--"))) {
			return cw_fail(error, "%s needs a value: %s", *word, flag.setting->value);
		} else {
			if (!flag.text)
				flag.text = cw_setting_needs_value(flag.setting) ? *++word : "yes";
			if (flag.setting->takes_numbers)
				take_numbers(&flag, &word);
			cw_vec_push(flags, flag);
		}
	}
	cw_vec_push(&arguments->operands, NULL);
	arguments->operands.count--;
	return 0;
}

static int apply_variables(struct cw_settings *settings, unsigned command, struct cw_error *error)
{
	int result = 0;

	for (const struct cw_setting *setting = cw_setting_table; setting->name && !result;
	     setting++) {
		char *variable = cw_setting_variable(setting);
		const char *text = getenv(variable);

		if (text && *text && setting->commands & command && !setting->is_flag_only)
			result = cw_setting_apply(setting, text, variable, settings, error);
		free(variable);
	}
	return result;
}

static const char *find_config(const flag_vec *flags)
{
	const char *path = getenv("CAUSEWAY_CONFIG");

	cw_vec_each(flag, flags)
		if (flag->setting->offset == offsetof(struct cw_settings, config))
			path = flag->text;
	return path && *path ? path : NULL;
}

int cw_settings_load(struct cw_settings *settings, struct cw_arguments *arguments,
                     struct cw_error *error)
{
	flag_vec flags = { 0 };
	int result = split_words(arguments, &flags, error);
	const char *config = find_config(&flags);

	*settings = (struct cw_settings){ 0 };
	for (const struct cw_setting *setting = cw_setting_table; setting->name && !result;
	     setting++)
		if (setting->fallback)
			result = cw_setting_apply(setting, setting->fallback, setting->name,
			                          settings, error);
	if (!result && config)
		result = cw_config_read(config, arguments->command, settings, error);
	if (!result)
		result = apply_variables(settings, arguments->command, error);
	cw_vec_each(flag, &flags) {
		char *where = cw_format("--%s", flag->setting->name);

		if (!result)
			result =
				cw_setting_apply(flag->setting, flag->text, where, settings, error);
		free(where);
		free(flag->joined);
	}
	cw_vec_free(&flags);
	return result;
}
