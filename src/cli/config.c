/* The config file: lines of `key = value`, as any editor saves them. */
#include <ctype.h>
#include <iconv.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/settings.h"

#define MAX_CONFIG_BYTES (1u << 20)
#define UTF8_BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* Frees `bytes`. NULL if they are not UTF-16 after all. */
static char *from_utf16(char *bytes, size_t *size)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	size_t room = 2 * *size;
	char *text = cw_alloc(room + 1, 1), *in = bytes, *out = text;

	if ((intptr_t)converter == -1 || iconv(converter, &in, size, &out, &room) == (size_t)-1) {
		free(text);
		text = out = NULL;
	}
	if ((intptr_t)converter != -1)
		iconv_close(converter);
	*size = (size_t)(out - text);
	free(bytes);
	return text;
}

static int read_text(const char *path, char **text, struct cw_error *error)
{
	FILE *file = fopen(path, "re");

	*text = cw_alloc(MAX_CONFIG_BYTES + 2, 1);

	size_t size = file ? fread(*text, 1, MAX_CONFIG_BYTES + 1, file) : 0;
	int result = !file || ferror(file)
	                     ? cw_fail_errno(error, "cannot read the config file %s", path)
	                     : 0;

	if (file)
		fclose(file);
	if (result)
		return result;
	if (size > MAX_CONFIG_BYTES)
		return cw_fail(error, "%s: a config file may have at most 1 MiB", path);
	if (cw_text_starts_with(*text, "\xff\xfe") || cw_text_starts_with(*text, "\xfe\xff"))
		*text = from_utf16(*text, &size);
	if (!*text || strlen(*text) != size)
		return cw_fail(error, "%s: this is not text. Save it as UTF-8", path);
	return 0;
}

static char *trim(char *text)
{
	char *end = text;

	for (const char *at = text; *at; at++) {
		bool is_space = cw_text_starts_with(at, NO_BREAK_SPACE);

		*end++ = (char)(is_space ? ' ' : *at);
		at += is_space;
	}
	*end = 0;

	/* DOS editors end a file with Ctrl-Z. */
	while (end > text && (isspace((unsigned char)end[-1]) || end[-1] == 0x1a))
		*--end = 0;
	return text + strspn(text, " \t");
}

/* Takes off quotes, or else a comment. NULL if a quote is not closed. */
static char *bare_value(char *text)
{
	if (*text == '"' || *text == '\'') {
		char *end = strchr(text + 1, *text);

		if (!end || !strchr("#", end[1 + strspn(end + 1, " \t")]))
			return NULL;
		*end = 0;
		return text + 1;
	}
	for (char *at = text; *at; at++)
		if (*at == '#' && (at == text || isspace((unsigned char)at[-1])))
			*at-- = 0;
	return trim(text);
}

static const struct cw_setting *find_key(char *key)
{
	for (char *at = key; *at; at++)
		*at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
	key += cw_text_starts_with(key, "causeway-") ? strlen("causeway-") : strspn(key, "-");
	for (const struct cw_setting *setting = cw_setting_table; setting->name; setting++)
		if (!setting->is_flag_only &&
		    setting->offset != offsetof(struct cw_settings, config) &&
		    !strcmp(setting->name, key))
			return setting;
	return NULL;
}

static int apply_line(char *line, const char *where, unsigned command, struct cw_settings *settings,
                      struct cw_error *error)
{
	char *equals = strchr(line, '=');
	struct cw_settings unused = { 0 };

	if (!*line || *line == '#' || *line == ';')
		return 0;
	if (!equals)
		return cw_fail(error, "%s: expected `key = value`, not \"%.200s\"", where, line);
	*equals = 0;

	const struct cw_setting *setting = find_key(line = trim(line));
	const char *value = bare_value(trim(equals + 1));

	if (!setting)
		return cw_fail(
			error,
			"%s: there is no setting \"%.200s\"; `causeway help options` lists them",
			where, line);
	if (!value)
		return cw_fail(error, "%s: the quotes around the value do not match", where);
	/* Another command's setting is checked all the same. */
	return cw_setting_apply(setting, value, where,
	                        setting->commands & command ? settings : &unused, error);
}

int cw_config_read(const char *path, enum cw_command_bit command, struct cw_settings *settings,
                   struct cw_error *error)
{
	/* Kept, since settings point into it. */
	static char *text;
	int result = read_text(path, &text, error);
	char *line =
		result ? "" : text + (cw_text_starts_with(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);

	for (unsigned number = 1; *line && !result; number++) {
		char *end = line + strcspn(line, "\r\n"), *where = cw_format("%s:%u", path, number);
		char *next = end + (cw_text_starts_with(end, "\r\n") ? 2 : *end != 0);

		*end = 0;
		result = apply_line(trim(line), where, command, settings, error);
		free(where);
		line = next;
	}
	return result;
}
