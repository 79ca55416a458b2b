#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buf.h"

static struct cw_short_text scaled(uint64_t amount, const char *const units[4])
{
	struct cw_short_text out;
	double value = (double)amount;
	size_t unit = 0;

	for (; value >= 999.5 && unit < 3; unit++)
		value /= 1000;

	int decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

	snprintf(out.text, sizeof(out.text), "%.*f %s", decimals, value, units[unit]);
	return out;
}

struct cw_short_text cw_text_duration(uint64_t ns)
{
	return scaled(ns, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct cw_short_text cw_text_bytes(uint64_t bytes)
{
	return scaled(bytes, (const char *const[]){ "B", "kB", "MB", "GB" });
}

struct cw_short_text cw_text_count(uint64_t count)
{
	struct cw_short_text out = { 0 };
	char digits[24], *at = out.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*at++ = ',';
		*at++ = digits[i];
	}
	return out;
}

struct cw_short_text cw_text_real(double value)
{
	struct cw_short_text out;

	for (int digits = 15; digits <= 17; digits++) {
		snprintf(out.text, sizeof(out.text), "%.*g", digits, value);
		if (strtod(out.text, NULL) == value)
			break;
	}
	return out;
}

size_t cw_text_decode(const char *text, size_t size, uint32_t *code_point)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	uint32_t code = bytes[0];
	size_t length = code < 0x80 ? 1 : code < 0xc0 ? 0 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;

	*code_point = code;
	if (length <= 1)
		return length;
	if (length > size || code > 0xf4)
		return 0;
	code &= 0xffu >> (length + 1);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
		return 0;
	*code_point = code;
	return length;
}

/* C0 and C1 controls, line separators, and the marks that reorder text. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

char *cw_text_printable(const char *text, size_t max_columns)
{
	const char *end = text + strlen(text);
	size_t columns = 0, room_for_dots = 0;
	cw_buf out = { 0 };

	while (text < end && columns <= max_columns) {
		uint32_t code;
		size_t length = cw_text_decode(text, (size_t)(end - text), &code);

		if (columns + 3 <= max_columns)
			room_for_dots = out.count;
		if (length && !is_control(code)) {
			cw_buf_append(&out, text, length);
			text += length;
			columns++;
		} else {
			char escape[5];

			snprintf(escape, sizeof(escape), "\\x%02x", (uint8_t)*text++);
			cw_buf_append(&out, escape, 4);
			columns += 4;
		}
	}
	if (columns > max_columns) {
		out.count = room_for_dots;
		cw_buf_append(&out, "...", 3);
	}
	return cw_buf_terminate(&out);
}

char *cw_text_shell_word(const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=.,/:@%";
	cw_buf out = { 0 };

	if (*text && !text[strspn(text, plain)])
		return cw_strdup(text);
	cw_vec_push(&out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			cw_buf_append(&out, "'\\'", 3);
		cw_vec_push(&out, (uint8_t)*text);
	}
	cw_vec_push(&out, '\'');
	return cw_buf_terminate(&out);
}

const char *cw_text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool cw_text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool cw_text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}
