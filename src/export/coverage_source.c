/* Source files with a count before each line, laid out as gcov's are. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "export/coverage_report.h"
#include "export/text_parts.h"

/* The path comes from the input, so it may name a pipe or a device. */
static FILE *open_source(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
}

/* `counted` is NULL for a line with no code. */
static void print_line(const struct cw_report *report, const struct cw_covered_line *counted,
                       uint32_t number, char *text)
{
	if (counted && counted->count)
		cw_print(report, CW_PLAIN, "%12" PRIu64, counted->count);
	else
		cw_print(report, counted ? CW_ALARM : CW_DIM, "%12s", counted ? "#####" : "-");
	cw_print(report, CW_DIM, ":%5u:", number);
	text[strcspn(text, "\r\n")] = 0;
	for (char *piece; (piece = strsep(&text, "\t"));) {
		char *printable = cw_text_printable(piece, SIZE_MAX);

		fprintf(report->out, "%s%c", printable, text ? '\t' : '\n');
		free(printable);
	}
}

static void print_file(const struct cw_report *report, const struct cw_covered_line *first,
                       const struct cw_covered_line *end)
{
	FILE *source = open_source(first->file);
	const struct cw_covered_line *next = first;
	size_t nr_run = 0, capacity = 0;
	char *text = NULL;

	for (const struct cw_covered_line *line = first; line < end; line++)
		nr_run += line->count > 0;
	cw_print_name(report, CW_BOLD, first->file, 0);
	cw_print(report, CW_PLAIN, ": %zu of %td lines ran%s\n", nr_run, end - first,
	         source ? "" : "; the file cannot be read");
	for (uint32_t number = 1; source && getline(&text, &capacity, source) >= 0; number++) {
		bool has_mark = number == 1 && cw_text_starts_with(text, "\xef\xbb\xbf");

		print_line(report, next < end && next->line == number ? next++ : NULL, number,
		           text + (has_mark ? 3 : 0));
	}
	for (; next < end; next++)
		print_line(report, next, next->line, (char[]){ "" });
	free(text);
	if (source)
		fclose(source);
}

size_t cw_coverage_annotate(const struct cw_report *report, const struct cw_coverage *coverage,
                            struct cw_pattern *files)
{
	const struct cw_covered_line *first = coverage->lines.items, *end;
	size_t nr_files = 0;

	for (; (end = cw_end_of_file(coverage, first)) != first; first = end) {
		if (files && !cw_pattern_finds(files, first->file, strlen(first->file)))
			continue;
		if (nr_files++)
			fputc('\n', report->out);
		print_file(report, first, end);
	}
	return nr_files;
}
