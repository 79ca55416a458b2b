/*
 * The runtime's own string functions, hidden like all else. libc's names may lead to a sanitizer
 * or to the program, and neither is ready to be called before main() or from our signal handler.
 * Built with -fno-builtin, or the compiler would turn these loops into calls to themselves.
 */
#include <string.h>

#include "base/compiler.h"

typedef uint64_t __attribute__((may_alias, aligned(1))) loose_word;

void *mempcpy(void *restrict to, const void *restrict from, size_t size)
{
	const char *in = from;
	char *out = to;

	for (; size >= sizeof(loose_word); size -= 8, in += 8, out += 8)
		*(loose_word *)out = *(const loose_word *)in;
	while (size--)
		*out++ = *in++;
	return out;
}

void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
	return (char *)mempcpy(to, from, size) - size;
}

void *memset(void *to, int byte, size_t size)
{
	char *out = to;

	for (; size >= sizeof(loose_word); size -= 8, out += 8)
		*(loose_word *)out = (uint8_t)byte * UINT64_C(0x0101010101010101);
	while (size--)
		*out++ = (char)byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	for (const uint8_t *a = left, *b = right; size--; a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

size_t strnlen(const char *text, size_t most)
{
	size_t length = 0;

	while (length < most && text[length])
		length++;
	return length;
}

size_t strlen(const char *text)
{
	const char *end = text;

	while (*end)
		end++;
	return (size_t)(end - text);
}

int strncmp(const char *a, const char *b, size_t most)
{
	for (; most && *a && *a == *b; most--, a++, b++)
		continue;
	return most ? (uint8_t)*a - (uint8_t)*b : 0;
}

int strcmp(const char *a, const char *b)
{
	return strncmp(a, b, SIZE_MAX);
}

char *stpcpy(char *restrict to, const char *restrict from)
{
	return (char *)mempcpy(to, from, strlen(from) + 1) - 1;
}

/* The compiler uses this where stpcpy()'s result is not needed. */
char *strcpy(char *restrict to, const char *restrict from)
{
	return memcpy(to, from, strlen(from) + 1);
}

char *strchr(const char *text, int wanted)
{
	for (; *text != (char)wanted; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

char *strstr(const char *text, const char *wanted)
{
	for (size_t length = strlen(wanted); strncmp(text, wanted, length) != 0; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

size_t strspn(const char *text, const char *accepted)
{
	size_t length = 0;

	while (text[length] && strchr(accepted, text[length]))
		length++;
	return length;
}

size_t strcspn(const char *text, const char *rejected)
{
	size_t length = 0;

	while (!strchr(rejected, text[length]))
		length++;
	return length;
}
