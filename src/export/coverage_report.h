/* `causeway coverage` */
#pragma once

#include "analysis/coverage.h"
#include "base/pattern.h"
#include "export/json.h"
#include "export/report.h"

void cw_coverage_text(const struct cw_report *report, const struct cw_coverage *coverage);
void cw_coverage_json(const struct cw_report *report, const struct cw_coverage *coverage);
/* The source files whose paths match, with each line's count; all for NULL. Returns how many. */
size_t cw_coverage_annotate(const struct cw_report *report, const struct cw_coverage *coverage,
                            struct cw_pattern *files);

/* The key's object has the covered and the whole number of each kind. */
void cw_coverage_json_shares(struct cw_json *json, const char *key,
                             const struct cw_coverage *coverage);
/* The end of the run of lines that are in the same file as this one. */
static inline const struct cw_covered_line *cw_end_of_file(const struct cw_coverage *coverage,
                                                           const struct cw_covered_line *first)
{
	const struct cw_covered_line *end = first;

	while (end < coverage->lines.items + coverage->lines.count && end->file == first->file)
		end++;
	return end;
}
