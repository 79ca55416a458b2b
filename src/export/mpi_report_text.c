#include <stdlib.h>

#include "base/text.h"
#include "export/mpi_report.h"
#include "export/text_parts.h"

#define BRIEF_ROWS 2u
#define MAX_PATH_FRAMES 4u

struct rank_row {
	uint32_t rank;
	uint64_t mpi_ns, waited_ns, caused_ns;
};

typedef CW_VEC(struct rank_row) rank_row_vec;

static const struct cw_trace *trace_of(const struct cw_report *report)
{
	return report->profile->selection->trace;
}

static size_t rows_to_show(const struct cw_report *report, size_t count)
{
	return report->brief ? CW_MIN(count, BRIEF_ROWS) : cw_rows_to_show(report, count);
}

static void print_spreads(const struct cw_report *report, const struct cw_ranks *ranks,
                          bool of_spans)
{
	const cw_spread_vec *spreads = of_spans ? &ranks->spans : &ranks->functions;
	size_t shown = rows_to_show(report, spreads->count);

	if (shown)
		cw_print_heading(report, "%8s %5s %8s %8s %5s %8s  %s across %zu ranks", "Least",
		                 "rank", "Mean", "Most", "rank", "To mean",
		                 of_spans ? "Region or call" : "Function's own time",
		                 ranks->numbers.count);
	for (const struct cw_spread *row = spreads->items; row < spreads->items + shown; row++) {
		cw_print(report, CW_PLAIN, "%8s %5d %8s %8s %5d %7.2fx  ",
		         cw_text_duration(row->min_ns).text, row->min_rank,
		         cw_text_duration(row->total_ns / ranks->numbers.count).text,
		         cw_text_duration(row->max_ns).text, row->max_rank,
		         cw_percent(row->max_ns * ranks->numbers.count, row->total_ns) / 100);
		cw_print_name(report, CW_PLAIN,
		              of_spans ? trace_of(report)->names.items[row->id].text
		                       : trace_of(report)->functions.items[row->id].name,
		              49);
		fputc('\n', report->out);
	}
	if (!report->brief)
		cw_print_left_out(report, spreads->count - shown);
}

static void append_text(cw_buf *text, const char *first, const char *second)
{
	cw_buf_append(text, first, strlen(first));
	cw_buf_append(text, second, strlen(second));
}

/* "MPI_Recv < halo (app.c:12) < main, in step" */
static void print_place(const struct cw_report *report, const struct cw_mpi_wait_total *total,
                        size_t used)
{
	const struct cw_trace *trace = trace_of(report);
	cw_u32_vec frames = { 0 };
	cw_buf text = { 0 };

	append_text(&text, trace->names.items[total->name].text,
	            total->stack ? "" : " (short calls)");
	cw_stack_frames(trace, total->stack, &frames);
	for (size_t i = 0; i < CW_MIN(frames.count, MAX_PATH_FRAMES); i++) {
		const struct cw_frame *frame =
			&trace->frames.items[frames.items[frames.count - 1 - i]];
		const char *name = trace->functions.items[frame->function].name;

		append_text(&text, " < ", name);
		if (!i && frame->line) {
			char *line =
				cw_format("%s:%u)", cw_text_basename(frame->file), frame->line);

			append_text(&text, " (", line);
			free(line);
		}
		if (!strcmp(name, "main") || !strcmp(name, "<module>"))
			break;
	}
	if (total->region)
		append_text(&text, ", in ", trace->names.items[total->region].text);
	cw_print_name(report, CW_PLAIN, cw_buf_terminate(&text), used);
	cw_vec_free(&frames);
	cw_vec_free(&text);
}

static void print_waits(const struct cw_report *report, const struct cw_mpi_waits *waits)
{
	size_t shown = rows_to_show(report, waits->totals.count);

	if (shown)
		cw_print_heading(report, "%8s %9s  %-13s %14s  %s", "Lost", "Waits", "To a",
		                 "Mostly by rank", "In");
	for (size_t i = 0; i < shown; i++) {
		const struct cw_mpi_wait_total *total = &waits->totals.items[i];

		cw_print(report, CW_PLAIN, "%8s %9s  %-13s %7d (%3.0f%%)  ",
		         cw_text_duration(total->lost_ns).text, cw_text_count(total->count).text,
		         cw_mpi_wait_kind_name(total->kind), total->causes.items->rank,
		         cw_percent(total->causes.items->ns, total->lost_ns));
		print_place(report, total, 50);
		fputc('\n', report->out);
	}
	if (!report->brief)
		cw_print_left_out(report, waits->totals.count - shown);
}

static int compare_rows(const void *left, const void *right)
{
	const struct rank_row *a = left, *b = right;

	return a->caused_ns != b->caused_ns ? CW_ORDER(b->caused_ns, a->caused_ns)
	                                    : CW_ORDER(a->rank, b->rank);
}

static rank_row_vec list_ranks(const struct cw_mpi_report *job)
{
	rank_row_vec rows = { 0 };

	cw_vec_each(rank, &job->ranks.numbers)
		cw_vec_push(&rows, (struct rank_row){ *rank, cw_map_get(&job->ranks.mpi_ns, *rank),
		                                      cw_map_get(&job->waits.waited_ns, *rank),
		                                      cw_map_get(&job->waits.caused_ns, *rank) });
	cw_vec_sort(&rows, compare_rows);
	return rows;
}

static void print_ranks(const struct cw_report *report, const rank_row_vec *rows)
{
	size_t shown = rows_to_show(report, rows->count);

	cw_print_heading(report, "%8s %9s %9s %17s", "Rank", "In MPI", "Waited",
	                 "Made others wait");
	for (const struct rank_row *row = rows->items; row < rows->items + shown; row++)
		cw_print(report, CW_PLAIN, "%8u %9s %9s %17s\n", row->rank,
		         cw_text_duration(row->mpi_ns).text, cw_text_duration(row->waited_ns).text,
		         cw_text_duration(row->caused_ns).text);
	cw_print_left_out(report, rows->count - shown);
}

static void print_verdict(const struct cw_report *report, const struct cw_mpi_report *job,
                          const rank_row_vec *rows)
{
	uint64_t mpi_ns = 0, lost_ns = job->waits.lost_ns;

	cw_vec_each(row, rows)
		mpi_ns += row->mpi_ns;
	cw_print(report, CW_BOLD, "\nMPI: ");
	cw_print(report, CW_PLAIN,
	         "a rank spent %s in it on average, and %s of that waiting for others.",
	         cw_text_duration(mpi_ns / rows->count).text,
	         cw_text_duration(lost_ns / rows->count).text);
	if (rows->items->caused_ns)
		cw_print(report, CW_PLAIN, " Rank %u caused %.0f%% of the waiting.",
		         rows->items->rank, cw_percent(rows->items->caused_ns, lost_ns));
	fputc('\n', report->out);
}

static void print_details(const struct cw_report *report, const struct cw_mpi_report *job)
{
	uint64_t most_ns = 0;

	cw_vec_each(clock, &trace_of(report)->clocks)
		most_ns = CW_MAX(most_ns, (uint64_t)llabs(clock->shift_ns));
	cw_print_name(report, CW_DIM, job->library, 0);
	cw_print(report, CW_DIM, ", %s messages", cw_text_count(job->waits.nr_messages).text);
	if (job->waits.nr_unmatched)
		cw_print(report, CW_DIM, ", and %s whose send is not known",
		         cw_text_count(job->waits.nr_unmatched).text);
	if (most_ns)
		cw_print(report, CW_DIM, ". Clocks were corrected by up to %s",
		         cw_text_duration(most_ns).text);
	fputc('\n', report->out);
}

void cw_mpi_report_text(const struct cw_report *report, const void *state)
{
	const struct cw_mpi_report *job = state;
	rank_row_vec rows = list_ranks(job);

	if (rows.count > 1 && !(report->brief && job->library)) {
		if (!report->brief || !job->ranks.spans.count)
			print_spreads(report, &job->ranks, false);
		print_spreads(report, &job->ranks, true);
	}
	if (job->library && rows.count) {
		print_verdict(report, job, &rows);
		if (!report->brief) {
			print_details(report, job);
			print_ranks(report, &rows);
		}
		print_waits(report, &job->waits);
	}
	cw_vec_free(&rows);
}
