#include "export/text_parts.h"

#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "export/labels.h"

#define MIN_NAME_COLUMNS 24u

void cw_print(const struct cw_report *report, enum cw_style style, const char *format, ...)
{
	static const char *const escapes[] = { "",         "\033[1m",    "\033[2m",
		                               "\033[33m", "\033[1;31m", "\033[32m" };
	bool styled = report->colour && style != CW_PLAIN;
	va_list arguments;

	fputs(styled ? escapes[style] : "", report->out);
	va_start(arguments, format);
	vfprintf(report->out, format, arguments);
	va_end(arguments);
	fputs(styled ? "\033[0m" : "", report->out);
}

size_t cw_print_name(const struct cw_report *report, enum cw_style style, const char *text,
                     size_t used)
{
	size_t room = report->columns ? CW_MAX(cw_excess(report->columns, used), MIN_NAME_COLUMNS)
	                              : SIZE_MAX;
	char *printable = cw_text_printable(text, room);

	cw_print(report, style, "%s", printable);
	used += strlen(printable);
	free(printable);
	return used;
}

void cw_print_heading(const struct cw_report *report, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = cw_vformat(format, arguments);
	va_end(arguments);
	fputc('\n', report->out);
	cw_print(report, CW_BOLD, "%s", text);
	fputc('\n', report->out);
	free(text);
}

size_t cw_rows_to_show(const struct cw_report *report, size_t count)
{
	return report->max_rows ? CW_MIN(count, report->max_rows) : count;
}

void cw_print_left_out(const struct cw_report *report, size_t count)
{
	if (count)
		cw_print(report, CW_DIM, "  ... %s more (--top 0 shows all)\n",
		         cw_text_count(count).text);
}

static void print_sampling(const struct cw_report *report, const struct cw_sampling *sampling)
{
	static const char *const sources[] = { "", " from perf events", " from timers",
		                               " from perf events and timers" };

	if (!sampling->period_ns) {
		cw_print(report, CW_PLAIN, "CPU sampling was off\n");
		return;
	}
	cw_print(report, CW_PLAIN, "%s %s of %s%s%s",
	         cw_text_count(report->profile->whole.nr_samples).text,
	         cw_text_plural(report->profile->whole.nr_samples, "sample", "samples"),
	         cw_text_duration(sampling->period_ns).text,
	         sampling->includes_blocked ? " (blocked time too)" : "",
	         sources[sampling->sources % CW_COUNT(sources)]);
	if (sampling->nr_signals)
		cw_print(report, CW_PLAIN, ", at a real rate of %s Hz",
		         cw_text_count(cw_real_sample_rate(sampling)).text);
	fputc('\n', report->out);
}

void cw_print_overview(const struct cw_report *report)
{
	const struct cw_selection *selection = report->profile->selection;
	const struct cw_trace *trace = selection->trace;
	uint64_t nr_processes = 0, nr_threads = 0, cpu_ns = 0;
	int status = trace->processes.items[trace->processes.count > 1].status;

	for (uint32_t id = 1; id < trace->processes.count; id++) {
		if (cw_selection_has_process(selection, id)) {
			nr_processes++;
			nr_threads += trace->processes.items[id].nr_threads;
			cpu_ns += trace->processes.items[id].cpu_ns;
		}
	}
	cw_print_name(report, CW_BOLD, trace->command, 0);
	cw_print(report, CW_PLAIN, "\n%s elapsed, ", cw_text_duration(trace->wall_ns).text);
	if (!trace->is_imported)
		cw_print(report, CW_PLAIN, "%s of CPU (%.1f cores), ",
		         cw_text_duration(cpu_ns).text, cw_percent(cpu_ns, trace->wall_ns) / 100);
	cw_print(report, CW_PLAIN, "%s %s, %s %s", cw_text_count(nr_processes).text,
	         cw_text_plural(nr_processes, "process", "processes"),
	         cw_text_count(nr_threads).text, cw_text_plural(nr_threads, "thread", "threads"));
	if (status > 0)
		cw_print(report, CW_WARNING, ", exit status %d", status);
	if (status > 128 && status <= 128 + SIGSYS)
		cw_print(report, CW_WARNING, " (%s)", strsignal(status - 128));
	fputc('\n', report->out);
	if (trace->kept_from_ns && selection->wall_ns == trace->wall_ns - trace->kept_from_ns)
		cw_print(report, CW_PLAIN, "Showing the part that was kept: the last %s\n",
		         cw_text_duration(selection->wall_ns).text);
	else if (selection->is_partial)
		cw_print(report, CW_PLAIN, "Showing only the chosen part: %s\n",
		         cw_text_duration(selection->wall_ns).text);
	if (!trace->is_imported)
		print_sampling(report, &trace->sampling);
}

void cw_print_problems(const struct cw_report *report, size_t max_count)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	struct cw_report uncut = *report;

	uncut.columns = 0;
	for (size_t i = 0; i < CW_MIN(trace->problems.count, max_count); i++) {
		bool is_loss = i < trace->nr_losses;

		cw_print(report, is_loss ? CW_ALARM : CW_WARNING,
		         is_loss ? "Incomplete: " : "Note: ");
		cw_print_name(&uncut, CW_PLAIN, trace->problems.items[i], 0);
		fputc('\n', report->out);
	}
	if (trace->problems.count > max_count)
		cw_print(report, CW_DIM, "The report lists %zu more.\n",
		         trace->problems.count - max_count);
}

static char *explain_marker(const struct cw_trace *trace, const struct cw_group *group,
                            enum cw_marker marker)
{
	static const char *const meanings[CW_NR_MARKERS] = {
		[CW_MARKER_KERNEL] = "system calls and page faults",
		[CW_MARKER_STARTUP] = "exec and loading libraries",
		[CW_MARKER_UNSAMPLED] = "CPU time that no sample met",
		[CW_MARKER_BLOCKED] = "waiting",
		[CW_MARKER_RUNNABLE] = "waiting for a free core",
	};
	struct cw_marker_cause cause = cw_marker_cause(trace, group, marker);
	const struct cw_function *functions = trace->functions.items;

	if (cause.caller)
		return cw_format("most in %s, from %s", functions[cause.call].name,
		                 functions[cause.caller].name);
	if (cause.call)
		return cw_format("most in %s", functions[cause.call].name);
	return cw_strdup(meanings[marker] ? meanings[marker] : "");
}

static char *describe_place(const struct cw_trace *trace, const struct cw_group *group,
                            const struct cw_hotspot *hotspot)
{
	const struct cw_frame *frame = &hotspot->frame;
	const struct cw_function *function = &trace->functions.items[frame->function];

	if (function->marker)
		return explain_marker(trace, group, function->marker);
	if (!*frame->file)
		return cw_strdup(
			function->lacks_symbol ? "" : cw_function_module(trace, frame->function));
	return cw_format("%s:%u%s", cw_text_basename(frame->file), frame->line,
	                 hotspot->is_inlined ? ", inlined" : "");
}

static void print_hotspot(const struct cw_report *report, const struct cw_group *group,
                          const struct cw_hotspot *hotspot, bool place_first)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	const char *name = trace->functions.items[hotspot->frame.function].name;
	char *place = describe_place(trace, group, hotspot);
	const char *first = place_first && *hotspot->frame.file ? place : name,
		   *second = first == name ? place : name;

	cw_print(report, CW_PLAIN, "%6.1f%% %6.1f%% %9s  ",
	         cw_percent(hotspot->self, group->nr_samples),
	         cw_percent(hotspot->total, group->nr_samples),
	         cw_text_duration(hotspot->self *
	                          (report->weighs_gpu_time ? 1 : trace->sampling.period_ns))
	                 .text);

	size_t reserved = CW_MIN(strlen(second) + 2, MIN_NAME_COLUMNS);
	size_t used = cw_print_name(report, CW_PLAIN, first, 27 + reserved) - reserved;

	if (*second) {
		fputs("  ", report->out);
		cw_print_name(report, CW_DIM, second, used + 2);
	}
	fputc('\n', report->out);
	free(place);
}

size_t cw_print_hotspots(const struct cw_report *report, const struct cw_group *group,
                         enum cw_hotspot_key key)
{
	static const char *const subjects[2][2] = {
		{ "Function", "Line" }, { "Launched by function", "Launched at line" }
	};
	cw_hotspot_vec hotspots = cw_hotspots(report->profile->selection->trace, group, key);
	size_t count = hotspots.count, shown = cw_rows_to_show(report, count);

	while (report->brief && shown && !hotspots.items[shown - 1].self)
		shown--;
	if (shown)
		cw_print_heading(report, "%7s %7s %9s  %s", "Self", "Total",
		                 report->weighs_gpu_time ? "GPU time" : "Self time",
		                 subjects[report->weighs_gpu_time][key == CW_BY_LINE]);
	for (size_t i = 0; i < shown; i++)
		print_hotspot(report, group, &hotspots.items[i], key == CW_BY_LINE);
	cw_vec_free(&hotspots);
	return count - shown;
}

static bool is_of_table(enum cw_category category, bool of_devices)
{
	return of_devices ? cw_category_is_gpu_work(category) : !cw_category_is_of_gpu(category);
}

static void print_span(const struct cw_report *report, struct cw_span_total *span)
{
	struct cw_distribution *durations = &span->durations;

	cw_print(report, CW_PLAIN, "%11s %8s %8s %8s ", cw_text_count(durations->count).text,
	         cw_text_duration(durations->total).text,
	         cw_text_duration(cw_span_self_ns(span)).text,
	         cw_text_duration(cw_distribution_mean(durations)).text);
	if (!report->brief)
		cw_print(report, CW_PLAIN, "%8s %8s %8s ",
		         cw_text_duration(cw_distribution_percentile(durations, 50)).text,
		         cw_text_duration(cw_distribution_percentile(durations, 99)).text,
		         cw_text_duration(durations->max).text);
	fputc(' ', report->out);
	cw_print_name(report, CW_PLAIN,
	              report->profile->selection->trace->names.items[span->name].text,
	              report->brief ? 40 : 67);
	fputc('\n', report->out);
}

static int by_self_time(const void *left, const void *right)
{
	const struct cw_span_total *a = *(struct cw_span_total *const *)left,
				   *b = *(struct cw_span_total *const *)right;
	int order = CW_ORDER(cw_span_self_ns(b), cw_span_self_ns(a));

	return order ? order : CW_ORDER(a->name, b->name);
}

size_t cw_print_spans(const struct cw_report *report, const struct cw_group *group, bool of_devices)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	CW_VEC(struct cw_span_total *) rows = { 0 };
	bool has_calls = false;

	cw_vec_each(span, &group->spans) {
		enum cw_category category = trace->names.items[(*span)->name].category;

		if (is_of_table(category, of_devices)) {
			cw_vec_push(&rows, *span);
			has_calls |= category == CW_CATEGORY_FUNCTION;
		}
	}
	/* By their totals, the first few would be main() and what it starts. */
	if (has_calls && report->brief)
		cw_vec_sort(&rows, by_self_time);

	size_t count = rows.count, shown = cw_rows_to_show(report, count);

	if (count)
		cw_print_heading(report, "%11s %8s %8s %8s %s %s", "Count", "Total", "Self", "Mean",
		                 report->brief ? "" : "     p50      p99      Max ",
		                 of_devices  ? "GPU operation"
		                 : has_calls ? "Region or call"
		                             : "Region");
	for (size_t i = 0; i < shown; i++)
		print_span(report, rows.items[i]);
	cw_vec_free(&rows);
	return count - shown;
}
