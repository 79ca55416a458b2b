/* The page's counts of functions and lines. */
#include "export/coverage_report.h"
#include "export/page_parts.h"

#define MAX_FUNCTIONS 50000u
#define MAX_LINES 1000000u
/* Beside a profile's files, which count by their share of the time. */
#define SHARE_OF_FILE_THAT_RAN 0.01

static void write_functions(struct cw_json *json, const char *key, cw_covered_functions functions)
{
	functions.count = CW_MIN(functions.count, MAX_FUNCTIONS);
	cw_json_open(json, key, '[');
	cw_vec_each(function, &functions) {
		cw_json_open(json, NULL, '{');
		cw_json_name(json, "name", function->name);
		cw_json_text(json, "module", function->module);
		cw_json_text(json, "file", function->file);
		cw_json_text(json, "reason", function->obstacle);
		cw_json_uint(json, "line", function->line);
		cw_json_uint(json, "count", function->count);
		cw_json_uint(json, "blocks", function->nr_blocks);
		cw_json_uint(json, "blocks_run", function->nr_blocks_run);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_files(struct cw_json *json, const struct cw_coverage *coverage,
                        struct cw_page_sources *sources)
{
	cw_json_open(json, "files", '[');
	for (size_t at = 0; at < CW_MIN(coverage->lines.count, MAX_LINES);) {
		const struct cw_covered_line *first = &coverage->lines.items[at];
		const struct {
			const struct cw_covered_line *items;
			size_t count;
		} lines = { first, (size_t)(cw_end_of_file(coverage, first) - first) };
		bool has_run = false;

		cw_vec_each(line, &lines)
			has_run |= line->count > 0;
		cw_page_sources_note(sources, first->file, has_run ? SHARE_OF_FILE_THAT_RAN : 0);
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "path", first->file);
		cw_json_column(json, "line", cw_json_uint, line, &lines, line->line);
		cw_json_column(json, "count", cw_json_uint, line, &lines, line->count);
		cw_json_close(json, '}');
		at += lines.count;
	}
	cw_json_close(json, ']');
}

void cw_page_add_coverage(struct cw_page *page, const struct cw_selection *selection,
                          struct cw_page_sources *sources)
{
	struct cw_coverage coverage = { 0 };
	struct cw_page_part part;

	if (!cw_trace_has_coverage(selection->trace))
		return;
	cw_coverage_add(&coverage, selection);
	cw_coverage_finish(&coverage);

	struct cw_json *json = cw_part_begin(&part);

	cw_json_open(json, NULL, '{');
	cw_json_bool(json, "has_blocks", coverage.has_blocks);
	cw_coverage_json_shares(json, "shares", &coverage);
	write_functions(json, "functions", coverage.functions);
	write_functions(json, "uncounted", coverage.uncounted);
	write_files(json, &coverage, sources);
	cw_json_close(json, '}');
	cw_page_add(page, "coverage", &part);
	cw_coverage_free(&coverage);
}
