/* The ROCPROFSYS_* or OMNITRACE_* settings of this process. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

/* The two names of the tool. */
struct cw_spelling {
	const char *command; /* rocprof-sys */
	const char *package; /* rocprofsys, which is also the root of its JSON */
	const char *prefix;  /* ROCPROFSYS_ */
	const char *user_library;
};

extern const struct cw_spelling cw_spellings[2], *cw_spelling;

enum cw_compat_id {
#define SETTING(name, ...) CW_COMPAT_##name,
#define UNMATCHED SETTING
#include "settings/settings.def"
#undef SETTING
#undef UNMATCHED
	CW_NR_COMPAT_SETTINGS
};

enum cw_compat_type { CW_TYPE_SWITCH, CW_TYPE_NUMBER, CW_TYPE_AMOUNT, CW_TYPE_TEXT };

/* Each overrides those before it. */
enum cw_origin { CW_FROM_DEFAULT, CW_FROM_FILE, CW_FROM_ENVIRONMENT, CW_FROM_FLAG };

struct cw_compat_setting {
	const char *name;
	enum cw_compat_type type;
	const char *choices; /* "a|b", or NULL */
	const char *fallback, *category, *help;
	bool is_unmatched; /* then `help` is the nearest way */

	enum cw_origin origin;
	char *given, *where; /* NULL until it is set. A switch's is "true" or "false". */
	char *in_file;       /* what the config files gave, even if that was overridden */
};

extern struct cw_compat_setting cw_compat_settings[CW_NR_COMPAT_SETTINGS];

/* By its name or an older one, in any case and without the prefix; or NULL. */
struct cw_compat_setting *cw_compat_find(const char *name);
/* Checks the value, and keeps it unless a stronger one is there. `where` begins messages. */
int cw_compat_set(struct cw_compat_setting *setting, const char *text, enum cw_origin origin,
                  const char *where, struct cw_error *error);
/* Changes a default. */
void cw_compat_prefer(enum cw_compat_id id, const char *text);
/* Reads the environment and the config files. Flags come first, since they may name the files. */
int cw_compat_load(struct cw_error *error);
/* Says which of the settings that were given have no counterpart. */
void cw_compat_tell_unmatched(void);
/* Says so of anything else, once in a job. */
void cw_compat_tell(const char *what, const char *nearest_way);

const char *cw_compat_value(const struct cw_compat_setting *setting);
/* 1, 0, or -1 for a word that means neither on nor off. */
int cw_compat_truth(const char *text);
/* Whether the word is one of those that `separator` parts. Case does not count. */
bool cw_compat_is_among(const char *word, const char *words, char separator);
/* New strings, none of them empty. */
cw_text_vec cw_compat_split(const char *text, const char *separators);
/* A new string. */
char *cw_compat_join(char *const *words, size_t count, const char *separator);

#define CW_LIST_SEPARATORS " \t,;\xc2\xa0" /* the last is a no-break space */

#define CW_SETTING(name) (&cw_compat_settings[CW_COMPAT_##name])
#define CW_TEXT(name) cw_compat_value(CW_SETTING(name))
#define CW_NUMBER(name) strtod(CW_TEXT(name), NULL)
#define CW_IS_ON(name) (*CW_TEXT(name) == 't')
#define CW_IS(name, text) (!strcmp(CW_TEXT(name), text))
