#include "import/cell.h"

#include <strings.h>

#include "base/decimal.h"

#define MAX_NUMBER_BYTES 64u

static bool is_missing(struct cw_slice cell)
{
	static const char *const words[] = { "", "None", "null", "NaN", "NA", "N/A", "-" };

	for (size_t i = 0; i < CW_COUNT(words); i++)
		if (cell.size == strlen(words[i]) && !strncasecmp(cell.at, words[i], cell.size))
			return true;
	return false;
}

static size_t take_digits(struct cw_slice *cell, char **out)
{
	size_t count = 0;

	for (; count < cell->size && cw_is_digit(cell->at[count]); count++)
		*(*out)++ = cell->at[count];
	*cell = cw_slice_between(cell->at + count, cw_slice_end(*cell));
	return count;
}

/* Takes a separator and exactly three digits, unless they are a mantissa's. */
static bool take_group(struct cw_slice *cell, char **out)
{
	static const char *const separators[] = {
		",", ".", " ", "'", "_", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x99"
	};
	struct cw_slice rest = *cell;
	char *end = *out;
	size_t i = 0;

	while (i < CW_COUNT(separators) && !cw_slice_take_prefix(&rest, separators[i]))
		i++;
	if (i == CW_COUNT(separators) || take_digits(&rest, &end) != 3 ||
	    (rest.size && (*rest.at | 0x20) == 'e'))
		return false;
	*cell = rest;
	*out = end;
	return true;
}

static bool parse_dressed(struct cw_slice cell, int64_t *value, unsigned *lost_digits)
{
	char plain[MAX_NUMBER_BYTES], *out = plain;
	size_t nr_decimals = 0;
	int64_t exponent = 0;

	if (take_digits(&cell, &out) <= 3)
		while (take_group(&cell, &out))
			;
	if (cw_slice_take_prefix(&cell, ".") || cw_slice_take_prefix(&cell, ","))
		nr_decimals = take_digits(&cell, &out);
	if (cw_slice_take_prefix(&cell, "E") || cw_slice_take_prefix(&cell, "e")) {
		cw_slice_take_prefix(&cell, "+");
		if (!cw_decimal_parse(cell, 0, &exponent) || exponent < 0 ||
		    exponent > MAX_NUMBER_BYTES)
			return false;
	} else if (cell.size) {
		return false;
	}
	for (; (int64_t)nr_decimals > exponent; nr_decimals--)
		if (*--out != '0')
			return false;
	*lost_digits = (unsigned)(exponent - (int64_t)nr_decimals);
	return cw_decimal_parse(cw_slice_between(plain, out), (int)*lost_digits, value);
}

bool cw_cell_integer(struct cw_slice cell, int64_t *value, unsigned *lost_digits)
{
	size_t nr_digits = 0;

	*lost_digits = 0;
	while (nr_digits < cell.size && cw_is_digit(cell.at[nr_digits]))
		nr_digits++;
	if (nr_digits && nr_digits == cell.size)
		return cw_decimal_parse(cell, 0, value);
	*value = -1;
	if (is_missing(cell) || cw_slice_is(cell, "-1"))
		return true;
	if (cw_slice_take_prefix(&cell, "=\""))
		cw_slice_take_suffix(&cell, "\"");
	else if (!cw_slice_take_prefix(&cell, "'"))
		cw_slice_take_prefix(&cell, "+");
	return cell.size < MAX_NUMBER_BYTES && parse_dressed(cell, value, lost_digits);
}
