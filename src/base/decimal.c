#include "base/decimal.h"

#define MAX_EXPONENT 9999

static bool parse_exponent(struct cw_slice text, int64_t *exponent)
{
	bool is_negative = cw_slice_take_prefix(&text, "-");

	if (!is_negative)
		cw_slice_take_prefix(&text, "+");
	for (size_t i = 0; i < text.size; i++) {
		if (!cw_is_digit(text.at[i]))
			return false;
		*exponent = CW_MIN(*exponent * 10 + (text.at[i] - '0'), MAX_EXPONENT);
	}
	*exponent = is_negative ? -*exponent : *exponent;
	return text.size;
}

/* Multiplies by ten to the `power`. `next_digit` follows those in *digits. */
static bool shift(uint64_t *digits, int64_t power, unsigned next_digit)
{
	for (; power < 0 && (*digits || next_digit); power++) {
		next_digit = *digits % 10;
		*digits /= 10;
	}
	for (; power > 0 && *digits; power--)
		if (__builtin_mul_overflow(*digits, 10, digits))
			return false;
	*digits += next_digit >= 5;
	return *digits <= INT64_MAX;
}

bool cw_decimal_parse(struct cw_slice text, int scale, int64_t *value)
{
	bool is_negative = cw_slice_take_prefix(&text, "-"), is_fraction = false;
	const char *at = text.at, *end = cw_slice_end(text);
	int64_t power = scale, exponent = 0;
	unsigned nr_dropped = 0, next_digit = 0;
	uint64_t digits = 0;

	for (; at < end; at++) {
		if (*at == '.' && !is_fraction) {
			is_fraction = true;
		} else if (!cw_is_digit(*at)) {
			break;
		} else if (digits < UINT64_MAX / 10) {
			digits = digits * 10 + (uint64_t)(*at - '0');
			power -= is_fraction;
		} else {
			next_digit = nr_dropped++ ? next_digit : (unsigned)(*at - '0');
			power += !is_fraction;
		}
	}
	if (at - text.at == is_fraction ||
	    (at < end &&
	     ((*at | 0x20) != 'e' || !parse_exponent(cw_slice_between(at + 1, end), &exponent))) ||
	    !shift(&digits, power + exponent, next_digit))
		return false;
	*value = is_negative ? -(int64_t)digits : (int64_t)digits;
	return true;
}
