#include "export/findings_report.h"

#include <ctype.h>

#include "base/text.h"
#include "export/text_parts.h"

#define MAX_COLUMNS 100u
#define MIN_COLUMNS 40u
#define MAX_BRIEF_FINDINGS 3u
#define MAX_PLACE_COLUMNS 60u
/* The time at stake and its share of the run stand in the margin. */
#define MARGIN 15

/* The last space that has room, unless it parts a number from its unit; or else the first. */
static size_t break_before(const char *line, size_t room)
{
	for (size_t at = room; at; at--)
		if (line[at] == ' ' && !isdigit((unsigned char)line[at - 1]))
			return at;
	return strcspn(line, " ");
}

/* Breaks it at spaces, and goes on under its start. Returns the number of lines. */
static size_t print_wrapped(const struct cw_report *report, enum cw_style style, const char *label,
                            const char *text)
{
	size_t columns = report->columns ? CW_MIN(report->columns, MAX_COLUMNS) : MAX_COLUMNS;
	size_t room = CW_MAX(columns, MIN_COLUMNS) - MARGIN, nr_lines = 0;
	char *printable = cw_text_printable(text, SIZE_MAX);

	for (const char *line = printable; *line; nr_lines++) {
		size_t length = strlen(line);

		if (length > room)
			length = break_before(line, room);
		cw_print(report, style == CW_BOLD ? CW_WARNING : CW_DIM, "%*s  ", MARGIN - 2,
		         nr_lines ? "" : label);
		cw_print(report, style, "%.*s", (int)length, line);
		fputc('\n', report->out);
		line += length + strspn(line + length, " ");
	}
	free(printable);
	return nr_lines;
}

static size_t print_place(const struct cw_report *report, const struct cw_finding *finding)
{
	char *function = cw_text_printable(finding->function, MAX_PLACE_COLUMNS);
	char *line = cw_format("%s:%u", cw_text_basename(finding->file), finding->line);
	/* A causal experiment may be on a line, and then has its name. */
	char *place = !*finding->file ? cw_strdup(function)
	              : cw_text_ends_with(finding->function, line)
	                      ? cw_strdup(line)
	                      : cw_format("%s, %s", function, line);
	size_t nr_lines = print_wrapped(report, CW_PLAIN, "where", place);

	free(place);
	free(line);
	free(function);
	return nr_lines;
}

static size_t print_finding(const struct cw_report *report, const struct cw_finding *finding,
                            const char *stake, bool explains)
{
	size_t nr_lines = print_wrapped(report, CW_BOLD, stake, finding->title);

	if (!explains)
		return nr_lines;
	/* The summary's tables, right below, are a hot spot's evidence and give its place. */
	if (!report->brief || !cw_text_starts_with(finding->rule, "hot-")) {
		nr_lines += print_wrapped(report, CW_PLAIN, "", finding->evidence);
		nr_lines += print_place(report, finding);
	}
	return nr_lines + print_wrapped(report, CW_PLAIN, "try", finding->advice);
}

size_t cw_print_findings(const struct cw_report *report)
{
	const cw_findings *findings = &report->findings;
	size_t shown =
		report->brief ? CW_MIN(findings->count, MAX_BRIEF_FINDINGS) : findings->count;
	size_t nr_lines = shown ? 2 : 0;

	if (report->brief && cw_findings_are_slow(report->profile))
		cw_print_heading(report,
		                 "For the findings on so many events, run `causeway report`.");
	if (shown)
		cw_print_heading(report, "%*s  %s", MARGIN - 2, "At stake", "Findings");
	for (size_t i = 0; i < shown; i++) {
		const struct cw_finding *finding = &findings->items[i];
		char stake[64];

		snprintf(stake, sizeof(stake), "%s %3.0f%%",
		         cw_text_duration(finding->at_stake_ns).text,
		         cw_percent(finding->at_stake_ns, report->profile->selection->wall_ns));
		if (i && !report->brief)
			fputc('\n', report->out);
		nr_lines += print_finding(report, finding, stake, !i || !report->brief);
	}
	return nr_lines;
}

void cw_json_findings(struct cw_json *json, const cw_findings *findings)
{
	cw_json_open(json, "findings", '[');
	cw_vec_each(finding, findings) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "rule", finding->rule);
		cw_json_text(json, "title", finding->title);
		cw_json_text(json, "evidence", finding->evidence);
		cw_json_uint(json, "at_stake_ns", finding->at_stake_ns);
		cw_json_text(json, "function", finding->function);
		cw_json_text(json, "file", finding->file);
		cw_json_uint(json, "line", finding->line);
		cw_json_text(json, "advice", finding->advice);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}
