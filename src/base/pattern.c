#include "base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/alloc.h"

struct cw_pattern {
	pcre2_code *code;
	pcre2_match_data *match;
};

struct cw_pattern *cw_pattern_new(const char *text, const char *where, struct cw_error *error)
{
	PCRE2_UCHAR reason[128];
	PCRE2_SIZE place;
	int failure;
	pcre2_code *code =
		pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
	                      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &failure, &place, NULL);

	if (!code) {
		pcre2_get_error_message(failure, reason, sizeof(reason));
		cw_error_set(error, "%s: \"%.200s\" is no regular expression: %s, at character %zu",
		             where, text, reason, place);
		return NULL;
	}

	struct cw_pattern *pattern = cw_new(struct cw_pattern);

	*pattern = (struct cw_pattern){ code, pcre2_match_data_create(1, NULL) };
	if (!pattern->match)
		cw_out_of_memory();
	return pattern;
}

bool cw_pattern_finds(struct cw_pattern *pattern, const char *text, size_t size)
{
	return pcre2_match(pattern->code, (PCRE2_SPTR)text, size, 0, 0, pattern->match, NULL) >= 0;
}

void cw_pattern_free(struct cw_pattern *pattern)
{
	if (pattern) {
		pcre2_match_data_free(pattern->match);
		pcre2_code_free(pattern->code);
	}
	free(pattern);
}
