#include "settings/settings.h"

#include <math.h>
#include <strings.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/text.h"
#include "format/job.h"
#include "settings/config_file.h"
#include "settings/path_keys.h"

#define MAX_NUMBER 1e9

const struct cw_spelling cw_spellings[2] = {
	{ "rocprof-sys", "rocprofsys", "ROCPROFSYS_", "librocprof-sys-user.so.1" },
	{ "omnitrace", "omnitrace", "OMNITRACE_", "libomnitrace-user.so.1.11" },
};
const struct cw_spelling *cw_spelling = cw_spellings;

#define SWITCH CW_TYPE_SWITCH, NULL
#define NUMBER CW_TYPE_NUMBER, NULL
#define AMOUNT CW_TYPE_AMOUNT, NULL
#define TEXT CW_TYPE_TEXT, NULL
#define CHOICE(choices) CW_TYPE_TEXT, choices
#define SETTING(name, ...) { #name, __VA_ARGS__, false },
#define UNMATCHED(name, ...) { #name, __VA_ARGS__, true },

struct cw_compat_setting cw_compat_settings[CW_NR_COMPAT_SETTINGS] = {
#include "settings/settings.def"
};

static const struct {
	const char *name;
	enum cw_compat_id id;
} older_names[] = {
	{ "USE_PERFETTO", CW_COMPAT_TRACE },
	{ "USE_TIMEMORY", CW_COMPAT_PROFILE },
	{ "USE_THREAD_SAMPLING", CW_COMPAT_USE_PROCESS_SAMPLING },
	{ "OUTPUT_FILE", CW_COMPAT_PERFETTO_FILE },
	{ "USE_ROCM_SMI", CW_COMPAT_USE_AMD_SMI },
	{ "ROCM_SMI_METRICS", CW_COMPAT_AMD_SMI_METRICS },
	{ "ROCM_SMI_DEVICES", CW_COMPAT_SAMPLING_GPUS },
	{ "USE_ROCTRACER", CW_COMPAT_USE_ROCM },
};

bool cw_compat_is_among(const char *word, const char *words, char separator)
{
	for (const char *end; *words; words = end + (*end != 0)) {
		end = strchrnul(words, separator);
		if ((size_t)(end - words) == strlen(word) &&
		    !strncasecmp(words, word, strlen(word)))
			return true;
	}
	return false;
}

int cw_compat_truth(const char *text)
{
	if (cw_compat_is_among(text, "on true yes 1 t y", ' '))
		return 1;
	return cw_compat_is_among(text, "off false no 0 f n", ' ') ? 0 : -1;
}

cw_text_vec cw_compat_split(const char *text, const char *separators)
{
	cw_text_vec words = { 0 };

	for (size_t length; *(text += strspn(text, separators)); text += length)
		cw_vec_push(&words, cw_strndup(text, length = strcspn(text, separators)));
	return words;
}

char *cw_compat_join(char *const *words, size_t count, const char *separator)
{
	cw_buf joined = { 0 };

	for (size_t i = 0; i < count; i++) {
		cw_buf_append(&joined, separator, i ? strlen(separator) : 0);
		cw_buf_append(&joined, words[i], strlen(words[i]));
	}
	return cw_buf_terminate(&joined);
}

struct cw_compat_setting *cw_compat_find(const char *name)
{
	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++)
		if (!strcasecmp(name, cw_compat_settings[i].name))
			return &cw_compat_settings[i];
	for (size_t i = 0; i < CW_COUNT(older_names); i++)
		if (!strcasecmp(name, older_names[i].name))
			return &cw_compat_settings[older_names[i].id];
	return NULL;
}

const char *cw_compat_value(const struct cw_compat_setting *setting)
{
	return setting->given ? setting->given : setting->fallback;
}

void cw_compat_prefer(enum cw_compat_id id, const char *text)
{
	cw_compat_settings[id].fallback = text;
}

/* The choice that the text is, or alone begins, as a new string; or NULL. */
static char *find_choice(const char *choices, const char *text)
{
	cw_text_vec all = cw_compat_split(choices, "|");
	const char *found = NULL;
	size_t nr_found = 0;

	cw_vec_each(choice, &all) {
		if (cw_compat_is_among(text, choices, '|')
		            ? !strcasecmp(*choice, text)
		            : !strncasecmp(*choice, text, strlen(text))) {
			found = *choice;
			nr_found++;
		}
	}

	char *result = nr_found == 1 ? cw_strdup(found) : NULL;

	cw_text_vec_free(&all);
	return result;
}

/* The value as it is kept, in a new string; or NULL, and what was expected. */
static char *normalise(const struct cw_compat_setting *setting, const char *text,
                       const char **expected)
{
	char *end;
	double number = strtod(text, &end);

	switch (setting->type) {
	case CW_TYPE_SWITCH:
		*expected = "ON or OFF";
		return cw_compat_truth(text) < 0
		               ? NULL
		               : cw_strdup(cw_compat_truth(text) ? "true" : "false");
	case CW_TYPE_NUMBER:
		*expected = "a number";
		return !*end && fabs(number) <= MAX_NUMBER ? cw_strdup(text) : NULL;
	case CW_TYPE_AMOUNT:
		*expected = "a number that is 0 or more";
		return !*end && number >= 0 && isfinite(number) ? cw_strdup(text) : NULL;
	default:
		*expected = setting->choices;
		return setting->choices ? find_choice(setting->choices, text) : cw_strdup(text);
	}
}

int cw_compat_set(struct cw_compat_setting *setting, const char *text, enum cw_origin origin,
                  const char *where, struct cw_error *error)
{
	const char *expected;
	char *value = *text ? normalise(setting, text, &expected) : NULL;

	if (*text && !value)
		return cw_fail(error, "%s: expected %s, not \"%.200s\"", where, expected, text);
	if (value && origin == CW_FROM_FILE) {
		free(setting->in_file);
		setting->in_file = cw_strdup(value);
	}
	if (!value || origin < setting->origin) {
		free(value);
		return 0;
	}
	free(setting->given);
	free(setting->where);
	setting->given = value;
	setting->where = cw_strdup(where);
	setting->origin = origin;
	return 0;
}

static int read_variable(const char *name, struct cw_error *error)
{
	char *variable = cw_format("%s%s", cw_spelling->prefix, name);
	const char *text = getenv(variable);
	int result = text ? cw_compat_set(cw_compat_find(name), text, CW_FROM_ENVIRONMENT, variable,
	                                  error)
	                  : 0;

	free(variable);
	return result;
}

static int read_environment(struct cw_error *error)
{
	int result = 0;

	for (size_t i = 0; !result && i < CW_COUNT(older_names); i++)
		result = read_variable(older_names[i].name, error);
	for (size_t i = 0; !result && i < CW_NR_COMPAT_SETTINGS; i++)
		result = read_variable(cw_compat_settings[i].name, error);
	return result;
}

static int read_files(struct cw_error *error)
{
	bool are_named = *CW_TEXT(CONFIG_FILE);
	const char *home = getenv("HOME"), *name = cw_spelling->command;
	char *usual = home ? cw_format("%s/.%s.cfg:%s/.%s.json", home, name, home, name) : NULL;
	cw_text_vec paths =
		cw_compat_split(are_named || !usual ? CW_TEXT(CONFIG_FILE) : usual, ":;");
	int result = 0;

	cw_vec_each(pattern, &paths) {
		char *path = are_named ? cw_keys_expand(*pattern, true) : cw_strdup(*pattern);

		if (!result && (are_named || !access(path, F_OK)))
			result = cw_compat_read_config(path, error);
		free(path);
	}
	cw_text_vec_free(&paths);
	free(usual);
	return result;
}

int cw_compat_load(struct cw_error *error)
{
	/* The environment is read again, since a file may add to it. */
	if (read_environment(error) || (!CW_IS_ON(SUPPRESS_CONFIG) && read_files(error)) ||
	    read_environment(error))
		return -EINVAL;
	cw_compat_prefer(CW_COMPAT_OUTPUT_PATH,
	                 cw_format("%s-%%tag%%-output", cw_spelling->package));
	if (CW_SETTING(PROFILE)->origin >= CW_FROM_ENVIRONMENT && CW_IS_ON(PROFILE))
		cw_compat_prefer(CW_COMPAT_TRACE, "false");
	if (!CW_IS_ON(TRACE))
		cw_compat_prefer(CW_COMPAT_PROFILE, "true");
	return 0;
}

void cw_compat_tell(const char *what, const char *nearest_way)
{
	if (cw_job_find().rank <= 0)
		cw_say("%s has no counterpart: %s", what, nearest_way);
}

/* A generated config file names every setting, so a default in one asks for nothing. */
static bool asks_for_something(const struct cw_compat_setting *setting)
{
	if (!setting->given)
		return false;
	if (setting->origin == CW_FROM_FLAG && setting->type != CW_TYPE_SWITCH)
		return true;
	if (setting->type == CW_TYPE_NUMBER || setting->type == CW_TYPE_AMOUNT)
		return strtod(setting->given, NULL) != strtod(setting->fallback, NULL);
	return strcmp(setting->given, setting->fallback) != 0;
}

static void tell_of_variable(const char *entry)
{
	const struct cw_spelling *other = &cw_spellings[cw_spelling == cw_spellings];
	char *name = cw_strndup(entry, strcspn(entry, "=")), *way = NULL;

	if (cw_text_starts_with(name, other->prefix)) {
		way = cw_format("%s%s", cw_spelling->prefix, name + strlen(other->prefix));
		if (!getenv(way) && cw_job_find().rank <= 0)
			cw_say("%s is read by %s only; here it is %s", name, other->command, way);
	} else if (cw_text_starts_with(name, cw_spelling->prefix) &&
	           !cw_compat_find(name + strlen(cw_spelling->prefix))) {
		way = cw_format("`%s-avail --advanced -d` lists the settings",
		                cw_spelling->command);
		cw_compat_tell(name, way);
	}
	free(way);
	free(name);
}

void cw_compat_tell_unmatched(void)
{
	const char *last_told = "";

	for (size_t i = 0; i < CW_NR_COMPAT_SETTINGS; i++) {
		const struct cw_compat_setting *setting = &cw_compat_settings[i];

		/* One flag may give several. */
		if (setting->is_unmatched && asks_for_something(setting) &&
		    strcmp(setting->where, last_told) != 0)
			cw_compat_tell(last_told = setting->where, setting->help);
	}
	for (char **entry = environ; *entry; entry++)
		tell_of_variable(*entry);
}
