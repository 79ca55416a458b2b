/* Scripts read rpt's output, so widths, padding and rounding are all as it has them. */
#include <inttypes.h>

#include "base/text.h"
#include "export/timeline_report.h"

#define NAME_COLUMNS 30u

static const char legend[] =
	"One line for each operation, in order of their starts:\n"
	"  Resource : GPU<n> for kernels, memsets and barriers, and DATA for copies\n"
	"  Start(ms) : when it began, counted from the start of the ROI\n"
	"  +Time(us) : its critical time, which is what it adds to its resource's busy time\n"
	"  Type  : kernel, copy, copyslo, memset, barrier, or gap where the resource was idle\n"
	"  Dev.Q.Cmd : its device, its queue, and its number in that queue\n"
	"  LineNum : its line in an HCC log; in other inputs, its place among all operations\n"
	"  Name  : a kernel's name, a copy's direction, or a barrier's dependencies and fences\n";

struct printer {
	const struct cw_timeline_report *report;
	const struct cw_timeline *timeline;
	FILE *out;
	cw_text_vec names; /* made printable when they are first needed */
};

static double us(uint64_t ns)
{
	return (double)ns / 1e3;
}

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? (double)part * 100 / (double)whole : 0;
}

void cw_timeline_print_line(struct cw_slice line, FILE *out)
{
	for (const char *at = line.at, *end = cw_slice_end(line); at < end;) {
		size_t length = 0;

		while (at + length < end && at[length] && at[length] != '\t')
			length++;

		char *part = cw_strndup(at, length), *printable = cw_text_printable(part, SIZE_MAX);

		fputs(printable, out);
		free(printable);
		free(part);
		if ((at += length) < end)
			fputs(*at++ ? "\t" : "\\x00", out);
	}
	fputc('\n', out);
}

static void print_text(const struct printer *printer, struct cw_text_block block)
{
	const struct cw_text_line *line;

	while (printer->timeline->request->with_text &&
	       (line = cw_text_block_take(&printer->timeline->order.text, &block))) {
		fputs("> ", printer->out);
		cw_timeline_print_line((struct cw_slice){ line->text, line->size }, printer->out);
	}
}

static void print_times(const struct printer *printer, const char *resource, uint64_t start_ns,
                        uint64_t ns, const char *type)
{
	fprintf(printer->out, "%4s %16.6f: %+10.2f %-7s ", resource,
	        (double)(start_ns - printer->timeline->first.start_ns) / 1e6, us(ns), type);
}

static void print_operation(struct printer *printer, const struct cw_timeline_operation *operation,
                            uint64_t critical_ns)
{
	const struct cw_timeline *timeline = printer->timeline;
	const struct cw_trace *trace = timeline->trace;
	const struct cw_track *queue = &trace->tracks.items[operation->track];
	char **name = cw_vec_at(&printer->names, operation->name);

	if (!*name)
		*name = cw_text_printable(trace->names.items[operation->name].text, SIZE_MAX);
	print_times(printer, cw_timeline_resource(timeline, operation)->name, operation->start_ns,
	            critical_ns, cw_timeline_type(timeline, operation));
	fprintf(printer->out, "#%u.%u.%u %8u: %-*s \n", trace->devices.items[queue->device].number,
	        queue->number, operation->number, operation->line, NAME_COLUMNS, *name);
}

static void print_gap(const struct printer *printer, const struct cw_timeline_step *step)
{
	size_t width =
		2 * CW_MIN(step->gap_bucket + 1, printer->timeline->request->gap_bounds_us.count);

	print_times(printer, step->resource->name, step->operation->start_ns - step->gap_ns,
	            step->gap_ns, "gap");
	fprintf(printer->out, "%10s ", "");
	for (size_t column = 0; column < CW_MAX(width, NAME_COLUMNS); column++)
		putc_unlocked(column < width ? '=' : ' ', printer->out);
	putc_unlocked('\n', printer->out);
}

static void print_step(void *context, const struct cw_timeline_step *step)
{
	struct printer *printer = context;

	print_text(printer, step->text);
	if (!cw_timeline_shows(printer->report, step->resource))
		return;
	if (step->gap_ns)
		print_gap(printer, step);
	print_operation(printer, step->operation, step->critical_ns);
}

static void print_match(const struct printer *printer, const struct cw_text_line *line)
{
	if (!line)
		return;

	struct cw_slice text = { line->text, line->size };

	while (cw_slice_take_suffix(&text, " ") || cw_slice_take_suffix(&text, "\t"))
		;

	char *quoted = cw_format("'%.*s'", (int)text.size, text.at);

	fputs("info: %roi regular expression matched ", printer->out);
	if (printer->timeline->trace->is_log)
		fprintf(printer->out, "@%" PRIu64 " ", line->place);
	cw_timeline_print_line(cw_slice_of(quoted), printer->out);
	free(quoted);
}

static void print_roi(struct printer *printer)
{
	const struct cw_timeline *timeline = printer->timeline;

	print_match(printer, timeline->start.match);
	print_match(printer, timeline->stop.match);
	fputs("ROI_START: ", printer->out);
	print_operation(printer, &timeline->first, 0);
	fputs("ROI_STOP : ", printer->out);
	print_operation(printer, &timeline->last, 0);
	fprintf(printer->out, "ROI_TIME=%8.3f secs\n", (double)timeline->roi_ns / 1e9);
}

static int print_trace(struct printer *printer, struct cw_error *error)
{
	fprintf(printer->out, "%s%4s %16s %8s %7s %10s %10s %-*s\n",
	        printer->report->with_legend ? legend : "", "Resource", "Start(ms)", "+Time(us)",
	        "Type", "#Dev.Q.Cmd", "LineNum", NAME_COLUMNS, "Name");

	int result = cw_timeline_replay(printer->timeline, print_step, printer, error);

	print_text(printer, printer->timeline->last_text);
	return result;
}

static void print_name(const char *text, unsigned columns, FILE *out)
{
	char *name = cw_text_printable(text, SIZE_MAX);

	fprintf(out, "  %-*s\n", columns, name);
	free(name);
}

static void print_summary(const struct printer *printer, const struct cw_resource *resource)
{
	const struct cw_timeline *timeline = printer->timeline;
	uint64_t whole_ns = timeline->request->without_gaps ? resource->busy_ns : timeline->roi_ns;
	size_t count = CW_MIN(resource->rows.count, printer->report->max_rows);

	fprintf(printer->out, "\nResource=%s Showing %zu/%zu records  %6.2f%% busy\n",
	        resource->name, count, resource->rows.count,
	        percent(resource->busy_ns, timeline->roi_ns));
	fprintf(printer->out, "%14s %11s %8s %8s %8s %8s", "Total(%)", "Time(us)", "Calls",
	        "Avg(us)", "Min(us)", "Max(us)");
	print_name("Name", NAME_COLUMNS, printer->out);
	for (const struct cw_timeline_row *row = resource->rows.items;
	     row < resource->rows.items + count; row++) {
		fprintf(printer->out, "%13.2f%% %10.1f %8" PRIu64 " %8.1f %8.1f %8.1f",
		        percent(row->total_ns, whole_ns), us(row->total_ns), row->calls,
		        us(row->total_ns) / (double)row->calls, us(row->min_ns), us(row->max_ns));
		print_name(row->name, NAME_COLUMNS, printer->out);
	}
}

static void print_bandwidth(const struct printer *printer, const struct cw_resource *copies)
{
	uint64_t count = 0;

	cw_vec_each(row, &copies->rows) {
		if (!row->bytes || count++ >= printer->report->max_rows)
			continue;
		if (count == 1)
			fprintf(printer->out, "\nCopy bandwidth\n%14s %10s %10s %10s  Name\n",
			        "Bytes", "Avg(GB/s)", "Min(GB/s)", "Max(GB/s)");
		fprintf(printer->out, "%14" PRIu64 " %10.2f %10.2f %10.2f", row->bytes,
		        (double)row->bytes / (double)row->transfer_ns, row->min_gb_per_s,
		        row->max_gb_per_s);
		print_name(row->name, 0, printer->out);
	}
}

int cw_timeline_print(const struct cw_timeline_report *report, FILE *out, struct cw_error *error)
{
	const struct cw_timeline *timeline = report->timeline;
	struct printer printer = { report, timeline, out };

	if (!timeline->order.count) {
		fputs("There are no GPU operations.\n", out);
		return 0;
	}
	print_roi(&printer);

	int result = report->with_trace ? print_trace(&printer, error) : 0;

	cw_vec_each(resource, &timeline->resources) {
		if (result || !cw_timeline_shows(report, resource))
			continue;
		print_summary(&printer, resource);
		if (report->with_bandwidth && !resource->device)
			print_bandwidth(&printer, resource);
	}
	cw_text_vec_free(&printer.names);
	return result;
}
