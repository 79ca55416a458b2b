/* About twenty lines after a run: where the time went, and the command to try next. */
#include "base/clock.h"
#include "base/text.h"
#include "export/findings_report.h"
#include "export/sections.h"
#include "export/text_parts.h"

#define MAX_PROBLEMS 3u
#define MAX_SPAN_ROWS 3u
#define MIN_FUNCTION_ROWS 3u
#define MAX_FUNCTION_ROWS 10u
/* A run that lasts this long on less than half a core is mostly waiting. */
#define WAITING_FROM_NS (200 * CW_NS_PER_MS)

static bool is_mostly_waiting(const struct cw_trace *trace)
{
	uint64_t cpu_ns = 0;

	cw_vec_each(process, &trace->processes)
		cpu_ns += process->cpu_ns;
	return trace->wall_ns > WAITING_FROM_NS && cpu_ns < trace->wall_ns / 2;
}

static bool has_device(const struct cw_trace *trace)
{
	cw_vec_each(track, &trace->tracks)
		if (track->kind == CW_TRACK_QUEUE)
			return true;
	return false;
}

static void print_next_steps(const struct cw_report *report, const char *path)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	bool wants_tree = report->profile->whole.nr_samples;

	if (is_mostly_waiting(trace) && !trace->sampling.includes_blocked && !has_device(trace))
		cw_print(report, CW_PLAIN,
		         "Most of this run was spent waiting: run it again with --wall to see "
		         "where.\n");
	cw_print(report, CW_PLAIN,
	         "For a timeline at ui.perfetto.dev:  causeway export %s -o trace.pftrace\n", path);
	if (has_device(trace)) {
		cw_print(report, CW_PLAIN,
		         "For why the GPU was idle:           causeway timeline %s\n", path);
		wants_tree = false;
	}
	cw_print(report, CW_PLAIN,
	         wants_tree ? "Next, to see who calls what:        "
	                    : "Next, for the whole report:         ");
	cw_print(report, CW_BOLD, "causeway report %s%s", path, wants_tree ? " --tree" : "");
	fputc('\n', report->out);
}

/* A causal run's waits and timeline are full of its own pauses. */
static void print_ending(const struct cw_report *report)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	char *word = cw_text_shell_word(trace->path),
	     *printable = cw_text_printable(word, SIZE_MAX);
	char *path = cw_format("%s%s", *trace->path == '-' ? "./" : "", printable);

	fputc('\n', report->out);
	if (trace->experiments.nr_runs) {
		cw_print(report, CW_PLAIN, "Next, for the curves and their intervals:  ");
		cw_print(report, CW_BOLD, "causeway view %s", path);
		fputc('\n', report->out);
	} else {
		print_next_steps(report, path);
	}
	free(printable);
	free(path);
	free(word);
}

void cw_report_summary(const struct cw_report *report)
{
	const struct cw_group *whole = &report->profile->whole;
	struct cw_report part = *report;

	part.brief = true;
	fputc('\n', report->out);
	cw_print_overview(report);
	cw_print_problems(report, MAX_PROBLEMS);

	/* The findings take their room from the table of functions. */
	size_t room = whole->spans.count ? MAX_FUNCTION_ROWS / 2 + 1 : MAX_FUNCTION_ROWS;

	room = cw_excess(room, cw_print_findings(&part));
	part.max_rows = CW_MAX(room, MIN_FUNCTION_ROWS);
	cw_print_hotspots(&part, whole, CW_BY_FUNCTION);
	part.max_rows = MAX_SPAN_ROWS;
	cw_print_spans(&part, whole, false);
	cw_print_spans(&part, whole, true);
	cw_sections_print(&part);
	print_ending(report);
}
