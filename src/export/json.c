#include "export/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

static void put_string(FILE *out, const char *text, size_t size)
{
	putc_unlocked('"', out);
	for (const char *end = text + size; text < end;) {
		uint32_t code;
		size_t length = cw_text_decode(text, (size_t)(end - text), &code);

		if (!length)
			fputs("\\ufffd", out);
		else if (code == '"' || code == '\\')
			fprintf(out, "\\%c", code);
		else if (code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 ||
		         code == 0x2029)
			fprintf(out, "\\u%04x", code);
		else
			for (size_t i = 0; i < length; i++)
				putc_unlocked(text[i], out);
		text += length ? length : 1;
	}
	putc_unlocked('"', out);
}

static void begin_item(struct cw_json *json, const char *key)
{
	if (json->needs_comma)
		putc_unlocked(',', json->out);
	if (json->depth && json->depth <= json->break_depth)
		putc_unlocked('\n', json->out);
	if (key) {
		put_string(json->out, key, strlen(key));
		putc_unlocked(':', json->out);
	}
	json->needs_comma = true;
}

static void put_digits(FILE *out, uint64_t value, size_t least)
{
	char digits[20];
	size_t count = 0;

	for (; value || count < least; value /= 10)
		digits[count++] = (char)('0' + value % 10);
	while (count)
		putc_unlocked(digits[--count], out);
}

void cw_json_open(struct cw_json *json, const char *key, char bracket)
{
	begin_item(json, key);
	putc_unlocked(bracket, json->out);
	json->needs_comma = false;
	json->depth++;
}

void cw_json_close(struct cw_json *json, char bracket)
{
	putc_unlocked(bracket, json->out);
	json->needs_comma = true;
	if (!--json->depth)
		putc_unlocked('\n', json->out);
}

void cw_json_bytes(struct cw_json *json, const char *key, const void *text, size_t size)
{
	begin_item(json, key);
	put_string(json->out, text, size);
}

void cw_json_text(struct cw_json *json, const char *key, const char *text)
{
	cw_json_bytes(json, key, text, strlen(text));
}

void cw_json_uint(struct cw_json *json, const char *key, uint64_t value)
{
	begin_item(json, key);
	put_digits(json->out, value, 1);
}

void cw_json_int(struct cw_json *json, const char *key, int64_t value)
{
	begin_item(json, key);
	fprintf(json->out, "%" PRId64, value);
}

static void put_word(struct cw_json *json, const char *key, const char *word)
{
	begin_item(json, key);
	fputs(word, json->out);
}

void cw_json_optional(struct cw_json *json, const char *key, int64_t value)
{
	if (value < 0)
		put_word(json, key, "null");
	else
		cw_json_int(json, key, value);
}

void cw_json_real(struct cw_json *json, const char *key, double value)
{
	put_word(json, key, isfinite(value) ? cw_text_real(value).text : "null");
}

void cw_json_bool(struct cw_json *json, const char *key, bool value)
{
	put_word(json, key, value ? "true" : "false");
}

void cw_json_thousandths(struct cw_json *json, const char *key, uint64_t value)
{
	cw_json_uint(json, key, value / 1000);
	putc_unlocked('.', json->out);
	put_digits(json->out, value % 1000, 3);
	/* Perfetto reads a double, multiplies and truncates. A tenth more keeps that from losing 1.
	 */
	if ((uint64_t)((double)value / 1000 * 1000) < value)
		putc_unlocked('1', json->out);
}
