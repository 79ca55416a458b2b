/* Decimal numbers as exact integers. A double would lose the nanoseconds of a timestamp. */
#pragma once

#include "base/slice.h"

/*
 * The number times ten to the `scale`, rounded to the nearest integer. It may have a sign, a
 * fraction and an exponent. False if the text is anything else, or the result does not fit.
 */
bool cw_decimal_parse(struct cw_slice text, int scale, int64_t *value);

static inline bool cw_is_digit(char character)
{
	return character >= '0' && character <= '9';
}
