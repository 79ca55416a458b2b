/* Looking at eight characters at once. The stream's padding makes that safe near its end. */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/compiler.h"

#define CW_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The first character is the lowest byte. */
CW_INLINE uint64_t cw_word_at(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return le64toh(word);
}

/* Marks the first byte below `limit`, and perhaps later ones. */
CW_INLINE uint64_t cw_word_below(uint64_t word, uint8_t limit)
{
	return (word - CW_EACH_BYTE(limit)) & ~word & CW_EACH_BYTE(0x80);
}

CW_INLINE uint64_t cw_word_equal(uint64_t word, uint8_t byte)
{
	return cw_word_below(word ^ CW_EACH_BYTE(byte), 1);
}

/* The place of the first byte that is not 0. There must be one. */
CW_INLINE unsigned cw_word_first(uint64_t marks)
{
	return (unsigned)__builtin_ctzll(marks) / 8;
}

CW_INLINE const char *cw_skip_spaces(const char *at)
{
	uint64_t others;

	while (!(others = cw_word_at(at) ^ CW_EACH_BYTE(' ')))
		at += sizeof(others);
	return at + cw_word_first(others);
}

/* How many digits the word begins with. */
CW_INLINE unsigned cw_word_digits(uint64_t word)
{
	uint64_t values = word ^ CW_EACH_BYTE('0');
	uint64_t others = ((values + CW_EACH_BYTE(0x80 - 10)) | values) & CW_EACH_BYTE(0x80);

	return others ? cw_word_first(others) : sizeof(word);
}

/* The number in its first `count` bytes, from 1 to 8. Each step joins neighbouring groups. */
CW_INLINE uint64_t cw_word_number(uint64_t word, unsigned count)
{
	word = (word ^ CW_EACH_BYTE('0')) << 8 * (sizeof(word) - count);
	word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
	word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
	return (word * 10000 + (word >> 32)) & UINT32_MAX;
}
