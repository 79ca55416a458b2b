/* One line in the report and in the summary after a run. `causeway coverage` has the rest. */
#include "base/text.h"
#include "export/coverage_report.h"
#include "export/sections.h"
#include "export/text_parts.h"

static int compute(void **state, const struct cw_profile *profile, struct cw_error *error)
{
	if (cw_trace_has_coverage(profile->selection->trace)) {
		*state = cw_new(struct cw_coverage);
		cw_coverage_add(*state, profile->selection);
		cw_coverage_finish(*state);
	}
	return 0;
}

static void print_share(const struct cw_report *report, const char *what,
                        struct cw_covered_share share)
{
	cw_print(report, CW_PLAIN, " %s of %s %s (%.1f%%)", cw_text_count(share.nr_run).text,
	         cw_text_count(share.nr_all).text, what, cw_percent(share.nr_run, share.nr_all));
}

static void print(const struct cw_report *report, const void *state)
{
	const struct cw_coverage *coverage = state;

	cw_print(report, CW_BOLD, "\nCovered:");
	print_share(report, "functions", coverage->shares.functions);
	if (coverage->has_blocks) {
		fputc(',', report->out);
		print_share(report, "blocks", coverage->shares.blocks);
	}
	cw_print(report, CW_PLAIN, ". See `causeway coverage`.\n");
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *state)
{
	cw_coverage_json_shares(json, "coverage", state);
}

static void release(void *state)
{
	cw_coverage_free(state);
	free(state);
}

const struct cw_report_section cw_coverage_section = { compute, print, write_json, release };
