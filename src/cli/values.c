/* The kinds of value that a setting takes. */
#include <ctype.h>
#include <math.h>
#include <strings.h>

#include "base/clock.h"
#include "base/sort.h"
#include "cli/settings.h"

#define MAX_RATE_HZ 10000
#define MIN_SIZE_BYTES 4096u
#define MIN_KEPT_BYTES 64000u
#define MAX_QUANTITY 1e18

struct unit {
	const char *name;
	double factor;
};

/* The place of `word` in "a|b|c", or -1. */
static int find_choice(const char *choices, const char *word, size_t length)
{
	for (int index = 0; *choices; index++) {
		size_t choice_length = strcspn(choices, "|");

		if (choice_length == length && !strncasecmp(choices, word, length))
			return index;
		choices += choice_length + (choices[choice_length] == '|');
	}
	return -1;
}

/* A plain decimal number, then one of the units. They end with a NULL name. */
static bool parse_quantity(const char *text, const struct unit *units, double *quantity)
{
	char *end;
	double number = strtod(text, &end);

	if (end == text || text + strspn(text, "0123456789.eE+-") < end || *text == '-')
		return false;
	for (end += strspn(end, " "); units->name && strcasecmp(end, units->name) != 0;)
		units++;
	*quantity = number * units->factor;
	return units->name && *quantity < MAX_QUANTITY;
}

int cw_parse_switch(const struct cw_setting *setting, const char *text, void *field,
                    struct cw_error *error)
{
	int index = find_choice("0|1|no|yes|off|on|false|true", text, strlen(text));

	if (index < 0)
		return cw_fail(error, "yes or no");
	*(bool *)field = index % 2;
	return 0;
}

int cw_parse_text(const struct cw_setting *setting, const char *text, void *field,
                  struct cw_error *error)
{
	if (!*text)
		return cw_fail(error, "%s", setting->value);
	*(const char **)field = text;
	return 0;
}

/* Each use of the option adds one. */
int cw_parse_texts(const struct cw_setting *setting, const char *text, void *field,
                   struct cw_error *error)
{
	if (!*text)
		return cw_fail(error, "%s", setting->value);
	cw_vec_push((cw_text_vec *)field, cw_strdup(text));
	return 0;
}

int cw_parse_choice(const struct cw_setting *setting, const char *text, void *field,
                    struct cw_error *error)
{
	int index = find_choice(setting->value, text, strlen(text));

	if (index < 0)
		return cw_fail(error, "one of %s", setting->value);
	*(uint32_t *)field = (uint32_t)index + setting->first_choice;
	return 0;
}

int cw_parse_count(const struct cw_setting *setting, const char *text, void *field,
                   struct cw_error *error)
{
	double count;

	if (!parse_quantity(text, (const struct unit[]){ { "", 1 }, { 0 } }, &count) ||
	    count != floor(count))
		return cw_fail(error, "a whole number");
	*(uint64_t *)field = (uint64_t)count;
	return 0;
}

int cw_parse_positive_count(const struct cw_setting *setting, const char *text, void *field,
                            struct cw_error *error)
{
	int result = cw_parse_count(setting, text, field, error);

	return result || *(uint64_t *)field ? result : cw_fail(error, "a whole number above 0");
}

int cw_parse_duration(const struct cw_setting *setting, const char *text, void *field,
                      struct cw_error *error)
{
	static const struct unit units[] = { { "", 1e9 },     { "s", 1e9 },    { "ms", 1e6 },
		                             { "us", 1e3 },   { "µs", 1e3 },   { "ns", 1 },
		                             { "min", 60e9 }, { "h", 3600e9 }, { 0 } };
	double ns;

	if (!parse_quantity(text, units, &ns))
		return cw_fail(error, "a time such as 1.5, 200ms or 2min");
	*(uint64_t *)field = (uint64_t)llround(ns);
	return 0;
}

int cw_parse_positive_duration(const struct cw_setting *setting, const char *text, void *field,
                               struct cw_error *error)
{
	int result = cw_parse_duration(setting, text, field, error);

	return result || *(uint64_t *)field ? result : cw_fail(error, "a time above 0");
}

int cw_parse_size(const struct cw_setting *setting, const char *text, void *field,
                  struct cw_error *error)
{
	static const struct unit units[] = {
		{ "", 1 },       { "B", 1 },        { "K", 0x1p10 },   { "KiB", 0x1p10 },
		{ "kB", 1e3 },   { "M", 0x1p20 },   { "MiB", 0x1p20 }, { "MB", 1e6 },
		{ "G", 0x1p30 }, { "GiB", 0x1p30 }, { "GB", 1e9 },     { 0 },
	};
	double bytes;

	if (!parse_quantity(text, units, &bytes) || bytes < MIN_SIZE_BYTES)
		return cw_fail(error, "a size of at least 4K, such as 500000, 64K or 2G");
	*(uint64_t *)field = (uint64_t)bytes;
	return 0;
}

/* A time or a size, by its unit. Each use of the option sets one of them. */
int cw_parse_keep(const struct cw_setting *setting, const char *text, void *field,
                  struct cw_error *error)
{
	struct cw_keep *keep = field;
	uint64_t value = 0;

	if (!cw_parse_duration(setting, text, &value, error) && value)
		keep->ns = value;
	else if (!cw_parse_size(setting, text, &value, error) && value >= MIN_KEPT_BYTES)
		keep->bytes = value;
	else
		return cw_fail(
			error,
			"a time such as 30s or 5min, or a size of at least 64K, such as 100M");
	return 0;
}

int cw_parse_rate(const struct cw_setting *setting, const char *text, void *field,
                  struct cw_error *error)
{
	static const struct unit units[] = {
		{ "", 1 }, { "Hz", 1 }, { "k", 1e3 }, { "kHz", 1e3 }, { 0 }
	};
	double hz = 0;

	if (strcasecmp(text, "off") != 0 &&
	    (!parse_quantity(text, units, &hz) || hz < 1 || hz > MAX_RATE_HZ))
		return cw_fail(error, "a rate from 1 to %d, or off", MAX_RATE_HZ);
	*(uint64_t *)field = hz > 0 ? (uint64_t)llround(CW_NS_PER_S / hz) : 0;
	return 0;
}

static bool parse_percent(const char *text, double *percent)
{
	return parse_quantity(text, (const struct unit[]){ { "", 1 }, { "%", 1 }, { 0 } }, percent);
}

/* Stores -1 for auto. */
int cw_parse_percent_or_auto(const struct cw_setting *setting, const char *text, void *field,
                             struct cw_error *error)
{
	if (!strcasecmp(text, "auto"))
		*(double *)field = -1;
	else if (!parse_percent(text, field))
		return cw_fail(error, "a percentage, or auto");
	return 0;
}

/* Each use of the option adds one. */
int cw_parse_diff_limit(const struct cw_setting *setting, const char *text, void *field,
                        struct cw_error *error)
{
	const char *equals = strrchr(text, '=');
	struct cw_diff_limit limit = { 0 };

	if (!parse_percent(equals ? equals + 1 : text, &limit.percent))
		return cw_fail(error, "a percentage such as 5, step=5 or step:p99=10");
	if (equals)
		limit.span = cw_strndup(text, (size_t)(equals - text));
	cw_vec_push((cw_diff_limit_vec *)field, limit);
	return 0;
}

int cw_parse_sources(const struct cw_setting *setting, const char *text, void *field,
                     struct cw_error *error)
{
	static const char names[] = CW_SOURCE_NAMES;

	while (*(text += strspn(text, ", "))) {
		size_t length = strcspn(text, ", ");
		int index = find_choice(names, text, length);

		if (index < 0)
			return cw_fail(error, "sources from %s, with commas between", names);
		*(uint32_t *)field |= 1u << index;
		text += length;
	}
	return 0;
}

int cw_parse_ranks(const struct cw_setting *setting, const char *text, void *field,
                   struct cw_error *error)
{
	cw_interval_vec *ranks = field;

	for (char *end; isdigit((unsigned char)*text); text = end + 1) {
		struct cw_interval range = { .first = strtoull(text, &end, 10) };

		range.last = *end == '-' && isdigit((unsigned char)end[1])
		                     ? strtoull(end + 1, &end, 10)
		                     : range.first;
		if (range.last < range.first || (*end && *end != ','))
			break;
		cw_vec_push(ranks, range);
		if (!*end)
			return 0;
	}
	return cw_fail(error, "ranks such as 0,4-7");
}

/* A count, or a negative number for no limit. */
int cw_parse_limit(const struct cw_setting *setting, const char *text, void *field,
                   struct cw_error *error)
{
	int result = cw_parse_count(setting, text + (*text == '-'), field, error);

	if (*text == '-')
		*(uint64_t *)field = UINT64_MAX;
	return result;
}

/* Replaces the list, and sorts it. */
int cw_parse_bounds(const struct cw_setting *setting, const char *text, void *field,
                    struct cw_error *error)
{
	cw_u64_vec *bounds = field;
	int result = 0;

	for (bounds->count = 0; !result && *(text += strspn(text, ", "));) {
		char *word = cw_strndup(text, strcspn(text, ", "));
		uint64_t bound = 0;

		result = cw_parse_count(setting, word, &bound, error);
		cw_vec_push(bounds, bound);
		text += strlen(word);
		free(word);
	}
	cw_vec_sort(bounds, cw_compare_u64);
	return result || !bounds->count ? cw_fail(error, "whole numbers such as 10 100 1000") : 0;
}
