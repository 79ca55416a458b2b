#include "settings/config_file.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "import/scanner.h"
#include "settings/settings.h"

#define MAX_FILE_BYTES (1u << 20)
#define MAX_VALUE_BYTES (64u << 10)
#define ENVIRONMENT "$env:"

struct reader {
	struct cw_stream stream;
	cw_text_vec variables; /* a name, then its value */
	struct cw_error *error;
};

#define fail_at(reader, format, ...)                                      \
	cw_fail((reader)->error, "%s:%u: " format, (reader)->stream.name, \
	        (unsigned)(reader)->stream.line, ##__VA_ARGS__)

static char *copy_of(struct cw_slice text)
{
	return cw_strndup(text.at, text.size);
}

static int assign(struct reader *reader, char *name, const char *value)
{
	const struct cw_spelling *other = &cw_spellings[cw_spelling == cw_spellings];

	for (char *at = name; *at; at++)
		*at = (char)toupper((unsigned char)*at);

	bool has_prefix = cw_text_starts_with(name, cw_spelling->prefix);
	struct cw_compat_setting *setting =
		cw_compat_find(name + (has_prefix ? strlen(cw_spelling->prefix) : 0));
	/* Only text is read by lines. */
	char *where = reader->stream.line ? cw_format("%s:%u: %.200s", reader->stream.name,
	                                              (unsigned)reader->stream.line, name)
	                                  : cw_format("%s: %.200s", reader->stream.name, name);
	int result = 0;

	if (setting)
		result = cw_compat_set(setting, value, CW_FROM_FILE, where, reader->error);
	else if (has_prefix)
		setenv(name, value, false);
	else if (!CW_IS_ON(STRICT_CONFIG))
		cw_say("%s is no setting, and is passed over", where);
	else if (cw_text_starts_with(name, other->prefix))
		result = cw_fail(reader->error, "%s is read by %s only; here the prefix is %s",
		                 where, other->command, cw_spelling->prefix);
	else
		result = cw_fail(reader->error, "%s is no setting; `%s-avail -S` lists them", where,
		                 cw_spelling->command);
	free(where);
	return result;
}

static size_t name_length(struct cw_slice text)
{
	size_t length = 0;

	while (length < text.size &&
	       (isalnum((unsigned char)text.at[length]) || text.at[length] == '_'))
		length++;
	return length;
}

static const char *find_variable(const struct reader *reader, const char *name)
{
	for (size_t i = reader->variables.count; i; i -= 2)
		if (!strcasecmp(reader->variables.items[i - 2], name))
			return reader->variables.items[i - 1];
	return NULL;
}

/* Fills in $X and $env:X. $env{X} and $cfg{X} are left for the paths. */
static int substitute(struct reader *reader, struct cw_slice text, cw_buf *out)
{
	int result = 0;

	while (text.size && !result) {
		struct cw_slice rest = text;
		bool is_exported = cw_slice_take_prefix(&rest, ENVIRONMENT);
		size_t length =
			is_exported || cw_slice_take_prefix(&rest, "$") ? name_length(rest) : 0;

		if (!length || (length < rest.size && rest.at[length] == '{')) {
			cw_vec_push(out, (uint8_t)*text.at);
			text = cw_slice_between(text.at + 1, cw_slice_end(text));
			continue;
		}

		char *name = cw_strndup(rest.at, length);
		const char *value = is_exported ? getenv(name) : find_variable(reader, name);

		if (value)
			cw_buf_append(out, value, strlen(value));
		else if (!is_exported)
			result = fail_at(reader,
			                 "$%.200s is not defined; $env:NAME reads the environment",
			                 name);
		if (out->count > MAX_VALUE_BYTES)
			result = fail_at(reader, "a value may have at most 64 KiB");
		free(name);
		text = cw_slice_between(rest.at + length, cw_slice_end(text));
	}
	return result;
}

/* Without a comment after it, and without quotes around the whole. */
static struct cw_slice bare_value(struct cw_slice text)
{
	char quote = 0;

	for (size_t i = 0; i < text.size; i++) {
		if (text.at[i] == '"' || text.at[i] == '\'')
			quote = (char)(!quote ? text.at[i] : quote == text.at[i] ? 0 : quote);
		if (!quote && text.at[i] == '#' && (!i || isspace((unsigned char)text.at[i - 1])))
			text.size = i;
	}
	text = cw_slice_trim(text);
	if (text.size >= 2 && (*text.at == '"' || *text.at == '\'') &&
	    memchr(text.at + 1, *text.at, text.size - 1) == cw_slice_end(text) - 1)
		return cw_slice_between(text.at + 1, cw_slice_end(text) - 1);
	return text;
}

static int read_line(struct reader *reader, struct cw_slice line)
{
	const char *equals = cw_slice_find(line, "=");

	if (memchr(line.at, 0, line.size))
		return fail_at(reader, "this is not text. Save it as UTF-8");
	if (!line.size || *line.at == '#')
		return 0;
	if (!equals || equals == line.at)
		return fail_at(reader, "expected `NAME = value`, not \"%.*s\"",
		               CW_SLICE_EXCERPT(line));

	char *name = copy_of(cw_slice_trim(cw_slice_between(line.at, equals)));
	cw_buf value = { 0 };
	int result = substitute(
		reader, bare_value(cw_slice_between(equals + 1, cw_slice_end(line))), &value);
	const char *text = cw_buf_terminate(&value);

	if (!result && cw_text_starts_with(name, ENVIRONMENT)) {
		setenv(name + strlen(ENVIRONMENT), text, true);
	} else if (!result && *name == '$') {
		cw_vec_push(&reader->variables, cw_strdup(name + 1));
		cw_vec_push(&reader->variables, cw_strdup(text));
	} else if (!result) {
		result = assign(reader, name, text);
	}
	cw_vec_free(&value);
	free(name);
	return result;
}

static int read_text(struct reader *reader)
{
	struct cw_slice line;
	int result = 0;

	while (!result && cw_stream_line(&reader->stream, &line))
		result = read_line(reader, cw_slice_trim(line));
	return result;
}

static int assign_copies(struct reader *reader, struct cw_slice name, struct cw_slice value)
{
	char *name_text = copy_of(name), *value_text = copy_of(value);
	int result = assign(reader, name_text, value_text);

	free(name_text);
	free(value_text);
	return result;
}

static int read_json_setting(struct reader *reader, struct cw_scanner *scanner)
{
	char *name = copy_of(scanner->key);
	int result = 0;

	if (cw_scan_peek(scanner) != '{') {
		struct cw_slice value = cw_scan_scalar(scanner);

		/* Their serialiser's own. */
		if (strcmp(name, "cereal_class_version") != 0)
			result = assign_copies(reader, cw_slice_of(name), value);
	} else {
		cw_scan_each_member(scanner) {
			if (!result && cw_scan_key_is(scanner, "value"))
				result = assign_copies(reader, cw_slice_of(name),
				                       cw_scan_scalar(scanner));
			else
				cw_scan_skip(scanner);
		}
	}
	free(name);
	return result;
}

/* The settings are under the tool's name, and in metadata.json one level further down. */
static int read_json_object(struct reader *reader, struct cw_scanner *scanner, bool *has_settings)
{
	int result = 0;

	cw_scan_each_member(scanner) {
		if (!cw_scan_key_is(scanner, "settings")) {
			result = read_json_object(reader, scanner, has_settings);
		} else if (cw_scan_enter(scanner, '{')) {
			*has_settings = true;
			while (!result && cw_scan_member(scanner))
				result = read_json_setting(reader, scanner);
		}
		if (result)
			break;
	}
	return result;
}

static int read_json(struct reader *reader)
{
	struct cw_scanner scanner = { &reader->stream };
	bool has_settings = false;
	int result = read_json_object(reader, &scanner, &has_settings);

	cw_vec_free(&scanner.unescaped);
	if (result || reader->stream.failure)
		return result;
	if (scanner.has_stopped)
		return cw_fail(reader->error, "%s: the JSON is cut off", reader->stream.name);
	return has_settings ? 0
	                    : cw_fail(reader->error, "%s: the JSON has no object \"settings\"",
	                              reader->stream.name);
}

static int assign_xml(struct reader *reader, struct cw_slice name, struct cw_slice text)
{
	static const char *const entities[] = { "<&lt;", ">&gt;", "&&amp;", "\"&quot;", "'&apos;" };
	cw_buf value = { 0 };

	while (text.size) {
		size_t i = 0;

		while (i < CW_COUNT(entities) && !cw_slice_take_prefix(&text, entities[i] + 1))
			i++;
		cw_vec_push(&value, (uint8_t)(i < CW_COUNT(entities) ? *entities[i] : *text.at));
		if (i == CW_COUNT(entities))
			text = cw_slice_between(text.at + 1, cw_slice_end(text));
	}

	int result = assign_copies(reader, name, cw_slice_trim(cw_slice_of_buf(&value)));

	cw_vec_free(&value);
	return result;
}

/* Each <value> belongs to the last element whose name has the prefix. */
static int read_xml(struct reader *reader)
{
	struct cw_slice rest = cw_stream_window(&reader->stream), name = { "", 0 };
	int result = 0;

	if (!cw_slice_find(rest, "</settings>"))
		return cw_fail(reader->error, "%s: the XML has no whole <settings>",
		               reader->stream.name);
	for (const char *tag; !result && (tag = cw_slice_find(rest, "<"));) {
		rest = cw_slice_between(tag + 1, cw_slice_end(rest));
		if (cw_slice_starts_with(rest, cw_spellings[0].prefix) ||
		    cw_slice_starts_with(rest, cw_spellings[1].prefix))
			name = (struct cw_slice){ rest.at, name_length(rest) };
		else if (cw_slice_take_prefix(&rest, "!--") && (tag = cw_slice_find(rest, "-->")))
			rest = cw_slice_between(tag, cw_slice_end(rest));
		else if (cw_slice_take_prefix(&rest, "value>") && (tag = cw_slice_find(rest, "<")))
			result = assign_xml(reader, name, cw_slice_between(rest.at, tag));
	}
	return result;
}

int cw_compat_read_config(const char *path, struct cw_error *error)
{
	struct reader reader = { .error = error };
	struct cw_stream *stream = &reader.stream;
	int result = cw_stream_open(stream, path, error);

	while (!result && cw_stream_window(stream).size <= MAX_FILE_BYTES &&
	       cw_stream_refill(stream))
		continue;
	if (!result && cw_stream_window(stream).size > MAX_FILE_BYTES)
		result = cw_fail(error, "%s: a config file may have at most 1 MiB", path);
	if (!result && !stream->failure) {
		char first = stream->at[strspn(stream->at, " \t\r\n")];

		result = (first == '{' ? read_json : first == '<' ? read_xml : read_text)(&reader);
	}
	result = result ? result : stream->failure;
	cw_stream_close(stream);
	cw_text_vec_free(&reader.variables);
	return result;
}
