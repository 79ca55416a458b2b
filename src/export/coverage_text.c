#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "export/coverage_report.h"
#include "export/text_parts.h"

#define COUNT_COLUMNS 17u
/* The lists of the most and the least run are this many times shorter than the others. */
#define SHORT_LIST_SHARE 3u

static void print_share(const struct cw_report *report, const char *what,
                        struct cw_covered_share share)
{
	if (share.nr_all)
		cw_print(report, CW_PLAIN, "%6.1f%% %11s %11s  %s\n",
		         cw_percent(share.nr_run, share.nr_all), cw_text_count(share.nr_run).text,
		         cw_text_count(share.nr_all).text, what);
}

static void print_place(const struct cw_report *report, const struct cw_covered_function *function,
                        const char *file, uint32_t line, size_t used)
{
	char *place = *file ? cw_format("  %s:%u", cw_text_basename(file), line)
	                    : cw_format("  %s", function->module);

	used = cw_print_name(report, CW_PLAIN, function->name, used + strlen(place)) -
	       strlen(place);
	cw_print_name(report, CW_DIM, place, used);
	fputc('\n', report->out);
	free(place);
}

static int compare_counts(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_covered_block *)left)->count,
	                ((const struct cw_covered_block *)right)->count);
}

static void print_row(const struct cw_report *report, const struct cw_coverage *coverage,
                      const struct cw_covered_block *row)
{
	cw_print(report, CW_PLAIN, "%15s  %#10" PRIx64 "  ", cw_text_count(row->count).text,
	         row->address);
	print_place(report, &coverage->functions.items[row->function], row->file, row->line,
	            COUNT_COLUMNS + 12);
}

/* Of the rows that ran. Sorts them. */
static void print_extremes(const struct cw_report *report, const struct cw_coverage *coverage,
                           struct cw_covered_block *rows, size_t count, const char *what)
{
	size_t limit = CW_MAX(report->max_rows / SHORT_LIST_SHARE, 1);
	size_t nr_most = report->max_rows ? CW_MIN(count, limit) : count;
	size_t nr_least = CW_MIN(count - nr_most, limit);

	cw_sort_stable(rows, count, sizeof(*rows), compare_counts);
	if (nr_most)
		cw_print_heading(report, "%15s  %10s  Most run %s", "Count", "Address", what);
	for (size_t i = 1; i <= nr_most; i++)
		print_row(report, coverage, &rows[count - i]);
	if (nr_least)
		cw_print_heading(report, "%15s  %10s  Least run %s", "Count", "Address", what);
	for (size_t i = 0; i < nr_least; i++)
		print_row(report, coverage, &rows[i]);
}

static void print_counts(const struct cw_report *report, const struct cw_coverage *coverage)
{
	CW_VEC(struct cw_covered_block) rows = { 0 };

	cw_vec_each(function, &coverage->functions)
		if (function->count)
			cw_vec_push(&rows, (struct cw_covered_block){
						   (uint32_t)(function - coverage->functions.items),
						   0, function->address, function->count,
						   function->file, function->line });
	print_extremes(report, coverage, rows.items, rows.count, "functions");
	rows.count = 0;
	cw_vec_each(block, &coverage->blocks)
		if (block->count && coverage->has_blocks)
			cw_vec_push(&rows, *block);
	print_extremes(report, coverage, rows.items, rows.count, "blocks");
	cw_vec_free(&rows);
}

/* Prints the heading before the first row. False once there are enough rows. */
static bool begin_row(const struct cw_report *report, size_t *nr_rows, const char *heading)
{
	if (!(*nr_rows)++)
		cw_print_heading(report, "%s", heading);
	return cw_rows_to_show(report, *nr_rows) == *nr_rows;
}

static void end_rows(const struct cw_report *report, size_t *nr_rows)
{
	cw_print_left_out(report, *nr_rows - cw_rows_to_show(report, *nr_rows));
	*nr_rows = 0;
}

static void print_uncovered(const struct cw_report *report, const struct cw_coverage *coverage)
{
	size_t nr_rows = 0;

	cw_vec_each(module, &coverage->modules) {
		if (!module->has_run && begin_row(report, &nr_rows, "Modules that never ran")) {
			cw_print_name(report, CW_PLAIN, module->name, 0);
			fputc('\n', report->out);
		}
	}
	end_rows(report, &nr_rows);
	cw_vec_each(function, &coverage->functions)
		if (!function->has_run && begin_row(report, &nr_rows, "Functions that never ran"))
			print_place(report, function, function->file, function->line, 0);
	end_rows(report, &nr_rows);
	cw_vec_each(function, &coverage->functions) {
		if (function->has_run && function->nr_blocks_run < function->nr_blocks &&
		    begin_row(report, &nr_rows, "    Run  Blocks  Functions that ran in part")) {
			cw_print(report, CW_PLAIN, "%7u %7u  ", function->nr_blocks_run,
			         function->nr_blocks);
			print_place(report, function, function->file, function->line,
			            COUNT_COLUMNS);
		}
	}
	end_rows(report, &nr_rows);
}

static void print_obstacles(const struct cw_report *report, const cw_covered_functions *functions,
                            const char *heading)
{
	size_t nr_rows = 0;

	cw_vec_each(function, functions) {
		if (*function->obstacle && begin_row(report, &nr_rows, heading)) {
			size_t used = cw_print_name(report, CW_PLAIN, function->name, 0);

			fputs("  ", report->out);
			cw_print_name(report, CW_DIM, function->obstacle, used + 2);
			fputc('\n', report->out);
		}
	}
	end_rows(report, &nr_rows);
}

void cw_coverage_text(const struct cw_report *report, const struct cw_coverage *coverage)
{
	cw_print(report, CW_BOLD, "%7s %11s %11s\n", "Covered", "Run", "All");
	if (coverage->has_blocks) {
		print_share(report, "blocks", coverage->shares.blocks);
		print_share(report, "lines", coverage->shares.lines);
	}
	print_share(report, "functions", coverage->shares.functions);
	print_share(report, "modules", coverage->shares.modules);
	print_counts(report, coverage);
	print_uncovered(report, coverage);
	print_obstacles(report, &coverage->functions, "Counted only at their entry");
	print_obstacles(report, &coverage->uncounted, "Not counted");
}
