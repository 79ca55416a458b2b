/* The tracefile that genhtml and coverage services read. */
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "export/coverage_report.h"
#include "export/export.h"

static int compare_functions(const void *left, const void *right)
{
	const struct cw_covered_function *a = left, *b = right;

	return a->file != b->file ? strcmp(a->file, b->file) : strcmp(a->name, b->name);
}

/* By file, and with one row for a header's function that several modules have. */
static cw_covered_functions functions_by_file(const struct cw_coverage *coverage)
{
	cw_covered_functions sorted = { 0 };
	size_t kept = 0;

	cw_vec_each(function, &coverage->functions)
		if (function->line)
			cw_vec_push(&sorted, *function);
	cw_vec_sort(&sorted, compare_functions);
	cw_vec_each(function, &sorted) {
		if (kept && !compare_functions(function, &sorted.items[kept - 1]))
			sorted.items[kept - 1].count += function->count;
		else
			sorted.items[kept++] = *function;
	}
	sorted.count = kept;
	return sorted;
}

static void write_function(FILE *out, const struct cw_covered_function *function)
{
	char *name = cw_text_printable(function->name, SIZE_MAX);

	/* lcov ends a name at a comma. */
	for (char *at = name; (at = strchr(at, ','));)
		*at = ';';
	fprintf(out, "FN:%u,%s\nFNDA:%" PRIu64 ",%s\n", function->line, name, function->count,
	        name);
	free(name);
}

/* `next` moves along the sorted functions. */
static void write_file(FILE *out, const cw_covered_functions *functions, size_t *next,
                       const struct cw_covered_line *first, const struct cw_covered_line *end)
{
	size_t nr_functions = 0, nr_run = 0;

	fprintf(out, "TN:\nSF:%s\n", first->file);
	for (; *next < functions->count; ++*next) {
		const struct cw_covered_function *function = &functions->items[*next];

		if (strcmp(function->file, first->file) > 0)
			break;
		if (function->file == first->file) {
			write_function(out, function);
			nr_functions++;
			nr_run += function->count > 0;
		}
	}
	fprintf(out, "FNF:%zu\nFNH:%zu\n", nr_functions, nr_run);
	nr_run = 0;
	for (const struct cw_covered_line *line = first; line < end; line++) {
		fprintf(out, "DA:%u,%" PRIu64 "\n", line->line, line->count);
		nr_run += line->count > 0;
	}
	fprintf(out, "LF:%td\nLH:%zu\nend_of_record\n", end - first, nr_run);
}

static bool has_any_source(const struct cw_coverage *coverage)
{
	const struct cw_covered_line *first = coverage->lines.items, *end;

	for (; (end = cw_end_of_file(coverage, first)) != first; first = end)
		if (!access(first->file, R_OK))
			return true;
	return false;
}

/*
 * genhtml stops at a file that it cannot read, such as one of a standard library's. Where no
 * source at all is here, the output is for another machine.
 */
static void write_files(FILE *out, const struct cw_coverage *coverage)
{
	const struct cw_covered_line *first = coverage->lines.items, *end;
	cw_covered_functions functions = functions_by_file(coverage);
	bool needs_sources = has_any_source(coverage);
	const char *example = NULL;
	size_t next = 0, nr_missing = 0;

	for (; (end = cw_end_of_file(coverage, first)) != first; first = end) {
		if (strpbrk(first->file, "\r\n") || (needs_sources && access(first->file, R_OK))) {
			example = first->file;
			nr_missing++;
		} else {
			write_file(out, &functions, &next, first, end);
		}
	}
	if (nr_missing)
		cw_say("left out %zu source %s that genhtml could not read, such as %s", nr_missing,
		       cw_text_plural(nr_missing, "file", "files"), example);
	cw_vec_free(&functions);
}

int cw_export_lcov(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	struct cw_coverage coverage = { 0 };
	int result = cw_coverage_check(selection, error);

	if (result)
		return result;
	cw_coverage_add(&coverage, selection);
	cw_coverage_finish(&coverage);
	if (coverage.lines.count)
		write_files(out, &coverage);
	else
		result = cw_fail(error, "%s has no source lines: build the program with -g",
		                 selection->trace->path);
	cw_coverage_free(&coverage);
	return result;
}
