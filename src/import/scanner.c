/*
 * It takes what tracers really write besides JSON: a comma before a closing bracket, nan and inf,
 * and backslashes that escape nothing.
 */
#include "import/scanner.h"

#include <inttypes.h>
#include <strings.h>

#include "base/decimal.h"
#include "import/words.h"

static const struct cw_slice nothing = { "", 0 };

void cw_scan_fail(struct cw_scanner *scanner, const char *format, ...)
{
	struct cw_stream *stream = scanner->stream;
	va_list arguments;

	if (scanner->has_stopped)
		return;
	va_start(arguments, format);
	char *cause = cw_vformat(format, arguments);
	va_end(arguments);
	stream->failure = cw_fail(stream->error, "%s:%" PRIu64 ": %s (at byte %" PRIu64 ")",
	                          stream->name, stream->line + 1, cause, cw_stream_offset(stream));
	scanner->has_stopped = true;
	free(cause);
}

static CW_COLD bool expected(struct cw_scanner *scanner, const char *what)
{
	const char *at = scanner->stream->at;

	cw_scan_fail(scanner, "expected %s, not `%.*s`", what, (int)CW_MIN(strcspn(at, "\r\n"), 20),
	             at);
	return false;
}

static CW_COLD bool refill(struct cw_scanner *scanner)
{
	scanner->has_stopped |= !cw_stream_refill(scanner->stream);
	return !scanner->has_stopped;
}

static char skip_blanks(struct cw_scanner *scanner)
{
	struct cw_stream *stream = scanner->stream;

	while (!scanner->has_stopped) {
		char next = *(stream->at = cw_skip_spaces(stream->at));

		if ((uint8_t)next > ' ')
			return next;
		if (stream->at == stream->end) {
			refill(scanner);
		} else if (next == '\n' || next == '\r' || next == '\t' || next == '\x1a') {
			stream->line += next == stream->newline;
			stream->at++;
		} else {
			cw_scan_fail(scanner, "the byte 0x%02x has no place in JSON", next);
		}
	}
	return 0;
}

CW_INLINE char peek(struct cw_scanner *scanner)
{
	char next = *scanner->stream->at;

	if ((uint8_t)next > ' ' && !scanner->has_stopped)
		return next;
	return skip_blanks(scanner);
}

char cw_scan_peek(struct cw_scanner *scanner)
{
	return peek(scanner);
}

/* The unit of "\uXXXX", or -1. */
static int32_t escaped_unit(const char *at, const char *end)
{
	char digits[5] = "";

	if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
		return -1;
	memcpy(digits, at + 2, 4);
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? (int32_t)strtol(digits, NULL, 16)
	                                                     : -1;
}

static void append_utf8(cw_buf *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	cw_vec_push(out, (uint8_t)(leads[more] | code >> 6 * more));
	while (more--)
		cw_vec_push(out, (uint8_t)(0x80 | (code >> 6 * more & 0x3f)));
}

static struct cw_slice unescape(cw_buf *out, struct cw_slice text)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";

	out->count = 0;
	for (const char *at = text.at, *end = cw_slice_end(text); at < end;) {
		const char *letter = *at == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
		int32_t code = escaped_unit(at, end);

		if (code < 0) {
			cw_vec_push(out, (uint8_t)(letter ? meanings[letter - letters] : *at));
			at += letter ? 2 : 1;
			continue;
		}

		int32_t low = escaped_unit(at += 6, end);

		if ((code & ~0x3ff) == 0xd800 && (low & ~0x3ff) == 0xdc00) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
			at += 6;
		}
		append_utf8(out, !code || (code & ~0x7ff) == 0xd800 ? 0xfffd : (uint32_t)code);
	}
	return cw_slice_of_buf(out);
}

/* The first quote, backslash or control character. */
CW_INLINE const char *find_special(const char *at)
{
	for (;; at += sizeof(uint64_t)) {
		uint64_t word = cw_word_at(at);
		uint64_t marks = cw_word_equal(word, '"') | cw_word_equal(word, '\\') |
		                 cw_word_below(word, ' ');

		if (marks)
			return at + cw_word_first(marks);
	}
}

/* One that has escapes, or goes on past the window. */
static struct cw_slice take_awkward_string(struct cw_scanner *scanner)
{
	struct cw_stream *stream = scanner->stream;

	for (size_t length = 1; !scanner->has_stopped;) {
		const char *at = find_special(stream->at + length);

		length = (size_t)(at - stream->at);
		if (*at == '"') {
			stream->at = at + 1;
			return unescape(&scanner->unescaped, cw_slice_between(at - length + 1, at));
		}
		if (at + (*at == '\\') >= stream->end)
			refill(scanner);
		else if (*at == stream->newline)
			cw_scan_fail(scanner, "this string is not closed");
		else
			length += *at == '\\' ? 2 : 1;
	}
	return nothing;
}

CW_INLINE struct cw_slice take_string(struct cw_scanner *scanner)
{
	const char *start = scanner->stream->at + 1, *end = find_special(start);

	if (cw_unlikely(*end != '"'))
		return take_awkward_string(scanner);
	scanner->stream->at = end + 1;
	return cw_slice_between(start, end);
}

static bool is_literal(struct cw_slice word)
{
	static const char *const literals[] = { "true", "false", "null", "nan", "inf", "infinity" };

	cw_slice_take_prefix(&word, "-");
	if (word.size && cw_is_digit(*word.at))
		return true;
	for (size_t i = 0; i < CW_COUNT(literals); i++)
		if (word.size == strlen(literals[i]) &&
		    !strncasecmp(word.at, literals[i], word.size))
			return true;
	return false;
}

static struct cw_slice take_word(struct cw_scanner *scanner)
{
	struct cw_stream *stream = scanner->stream;
	const char *end;

	do {
		for (end = stream->at; cw_is_digit(*end) || *end == '.' || *end == '-' ||
		                       *end == '+' ||
		                       ((*end | 0x20) >= 'a' && (*end | 0x20) <= 'z');)
			end++;
	} while (end == stream->end && refill(scanner));
	if (scanner->has_stopped)
		return nothing;

	struct cw_slice word = cw_slice_between(stream->at, end);

	if (!is_literal(word) && !expected(scanner, "a value"))
		return nothing;
	stream->at = end;
	return word;
}

struct cw_slice cw_scan_scalar(struct cw_scanner *scanner)
{
	char next = peek(scanner);

	if (!next || next == '{' || next == '[') {
		if (next)
			cw_scan_skip(scanner);
		scanner->was_string = false;
		return nothing;
	}
	scanner->follows_value = true;
	scanner->was_string = next == '"';
	return scanner->was_string ? take_string(scanner) : take_word(scanner);
}

int64_t cw_scan_scaled(struct cw_scanner *scanner, int scale)
{
	struct cw_slice text = cw_scan_scalar(scanner);
	int64_t value = 0;

	if (!cw_decimal_parse(text, scale, &value))
		cw_scan_fail(scanner, "%.*s is \"%.*s\", which is no number or too large",
		             CW_SLICE_EXCERPT(scanner->key), CW_SLICE_EXCERPT(text));
	return value;
}

int64_t cw_scan_integer_or(struct cw_scanner *scanner, int64_t otherwise)
{
	cw_decimal_parse(cw_scan_scalar(scanner), 0, &otherwise);
	return otherwise;
}

bool cw_scan_enter(struct cw_scanner *scanner, char bracket)
{
	if (peek(scanner) != bracket) {
		cw_scan_skip(scanner);
		return false;
	}
	if (++scanner->depth > CW_SCAN_MAX_DEPTH)
		cw_scan_fail(scanner, "values are nested more than %u deep", CW_SCAN_MAX_DEPTH);
	scanner->stream->at++;
	scanner->follows_value = false;
	return !scanner->has_stopped;
}

/* The first character of the next item, or 0. */
CW_INLINE char advance(struct cw_scanner *scanner, char closing)
{
	char next = peek(scanner);

	if (scanner->follows_value && next != closing) {
		if (next != ',')
			return (char)expected(scanner,
			                      closing == '}' ? "a comma or }" : "a comma or ]");
		scanner->stream->at += 1 + (scanner->stream->at[1] == ' ');
		next = peek(scanner);
	}
	if (next != closing)
		return next;
	scanner->stream->at++;
	scanner->depth--;
	scanner->follows_value = true;
	return 0;
}

bool cw_scan_item(struct cw_scanner *scanner)
{
	return advance(scanner, ']');
}

bool cw_scan_member(struct cw_scanner *scanner)
{
	char next = advance(scanner, '}');

	if (next != '"')
		return next && expected(scanner, "a key in quotes");

	struct cw_slice key = take_string(scanner);

	/* The window may move before the value is read. */
	scanner->key.size = CW_MIN(key.size, sizeof(scanner->key_bytes));
	scanner->key.at = memmove(scanner->key_bytes, key.at, scanner->key.size);
	if (peek(scanner) != ':')
		return expected(scanner, "a colon");
	scanner->stream->at += 1 + (scanner->stream->at[1] == ' ');
	return true;
}

CW_INLINE void append(cw_buf *copy, size_t max_bytes, struct cw_slice text, bool is_quoted)
{
	if (!copy || copy->count >= max_bytes)
		return;
	if (is_quoted)
		cw_vec_push(copy, '"');
	cw_buf_append(copy, text.at, CW_MIN(text.size, max_bytes - copy->count));
	if (is_quoted)
		cw_vec_push(copy, '"');
}

void cw_scan_copy(struct cw_scanner *scanner, cw_buf *copy, size_t max_bytes)
{
	char next = peek(scanner);
	bool is_object = next == '{';

	if (!is_object && next != '[') {
		append(copy, max_bytes, cw_scan_scalar(scanner), next == '"');
		return;
	}
	cw_scan_enter(scanner, next);
	append(copy, max_bytes, cw_slice_of(is_object ? "{" : "["), false);
	for (size_t i = 0; is_object ? cw_scan_member(scanner) : advance(scanner, ']'); i++) {
		if (i)
			append(copy, max_bytes, cw_slice_of(", "), false);
		if (is_object) {
			append(copy, max_bytes, scanner->key, true);
			append(copy, max_bytes, cw_slice_of(": "), false);
		}
		cw_scan_copy(scanner, copy, max_bytes);
	}
	append(copy, max_bytes, cw_slice_of(is_object ? "}" : "]"), false);
}
