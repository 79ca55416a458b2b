#include "export/page.h"

#include "analysis/mpi_events.h"
#include "analysis/stack_quality.h"
#include "base/text.h"
#include "export/idle_report.h"
#include "export/labels.h"
#include "export/page_parts.h"
#include "export/sections.h"
#include "export/whatif_report.h"

/* The spans get what the other parts leave of this, or their least. */
#define MAX_PAGE_BYTES 18000000u
#define LEAST_SPAN_BYTES 2000000u
#define MAX_SAMPLES 400000u
#define MAX_LAUNCHES 200000u
#define MAX_TABLE_ROWS 20000u
/* The critical path holds a graph of them all. */
#define MAX_SPANS_ON_GRAPH 4000000u

enum { CPU, GPU_BY_STACK, GPU_BY_REGION, SPAN_TIME, NR_SERIES };

static const char *const series_names[NR_SERIES] = { "cpu", "gpu_by_stack", "gpu_by_region",
	                                             "span_time" };

struct run_page {
	struct cw_page page;
	const struct cw_page_options *options;
	struct cw_profile profile;
	struct cw_stack_series series[NR_SERIES];
	struct cw_page_spans spans;
	struct cw_page_sources sources;
	uint64_t nr_spans;
};

/* A lone thread's would only be the thread. */
static bool may_have_path(const struct cw_trace *trace)
{
	return trace->devices.count > 1 || cw_trace_has_mpi(trace);
}

static void begin_with_summary(struct cw_page *page, struct cw_report report)
{
	const struct cw_trace *trace = report.profile->selection->trace;
	struct cw_report style = cw_page_open_plain_text(page);

	report.out = style.out;
	report.max_rows = style.max_rows;
	report.columns = style.columns;
	cw_report_text(&report);
	cw_page_begin(page, *trace->command ? trace->command : trace->path);
}

/* As `report --json` has it, less the functions, which the page adds up itself. */
static void add_report_part(struct cw_page *page, struct cw_report report)
{
	struct cw_profile profile = *report.profile;
	struct cw_gpu_time gpu_time = { report.gpu_time->total_ns };
	cw_training_steps steps = *report.steps;
	struct cw_page_part part;

	gpu_time.devices = report.gpu_time->devices;
	profile.whole.stack_weights = (struct cw_map){ 0 };
	profile.whole.spans.count = CW_MIN(profile.whole.spans.count, MAX_TABLE_ROWS);
	profile.whole.points.count = CW_MIN(profile.whole.points.count, MAX_TABLE_ROWS);
	steps.count = CW_MIN(steps.count, MAX_TABLE_ROWS);
	report.profile = &profile;
	report.gpu_time = &gpu_time;
	report.steps = &steps;
	report.out = cw_part_begin(&part)->out;
	cw_report_json(&report);
	cw_page_add(page, "report", &part);
}

static int add_report(struct run_page *run, struct cw_error *error)
{
	struct cw_gpu_time gpu_time;
	cw_training_steps steps = { 0 };
	struct cw_report report = { &run->profile, .gpu_time = &gpu_time, .steps = &steps };
	int result = cw_gpu_time_compute(&gpu_time, run->profile.selection, error);

	if (!result)
		result = cw_training_steps_find(&steps, run->profile.selection, error);
	if (!result)
		result = cw_sections_compute(&report, error);
	if (!result) {
		begin_with_summary(&run->page, report);
		add_report_part(&run->page, report);
	}
	cw_vec_each(finding, &report.findings)
		cw_page_sources_note(&run->sources, finding->file, 1);
	cw_sections_free(&report);
	cw_gpu_time_free(&gpu_time);
	cw_vec_free(&steps);
	return result;
}

static void write_track(struct cw_json *json, const struct cw_profile *profile, uint32_t id)
{
	static const char *const kinds[CW_NR_TRACK_KINDS] = { "thread", "ranges", "counter",
		                                              "queue" };
	const struct cw_trace *trace = profile->selection->trace;
	const struct cw_track *track = &trace->tracks.items[id];
	char *label = id ? cw_track_label(trace, id, 0) : cw_strdup("");

	cw_json_open(json, NULL, '{');
	cw_json_text(json, "kind", kinds[track->kind]);
	cw_json_name(json, "name", label);
	cw_json_uint(json, "number", track->number);
	cw_json_uint(json, "process", track->process);
	cw_json_uint(json, "device", track->device);
	cw_json_uint(json, "thread", profile->thread_tracks[id]);
	cw_json_text(json, "unit", track->unit ? track->unit : "");
	cw_json_close(json, '}');
	free(label);
}

static void write_process(struct cw_json *json, const struct cw_process *process)
{
	char *label = cw_process_label(process);

	cw_json_open(json, NULL, '{');
	cw_json_name(json, "name", label);
	cw_json_int(json, "pid", process->pid);
	cw_json_optional(json, "rank", process->rank);
	cw_json_close(json, '}');
	free(label);
}

static void add_outline(struct run_page *run)
{
	const struct cw_selection *selection = run->profile.selection;
	const struct cw_trace *trace = selection->trace;
	struct cw_interval time = { selection->time.first,
		                    CW_MIN(selection->time.last, trace->wall_ns) };
	char *input = cw_text_shell_word(trace->path);
	struct cw_page_part part;
	struct cw_json *json = cw_part_begin(&part);

	if (selection->instances.count) {
		time.first = CW_MAX(time.first, selection->instances.items[0].first);
		time.last = CW_MIN(time.last, cw_vec_last(&selection->instances)->last + 1);
	}
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "input", input);
	cw_json_text(json, "host", trace->host);
	cw_json_uint(json, "began_ms", trace->realtime_ns / 1000000);
	cw_json_uint(json, "from_ns", time.first);
	cw_json_uint(json, "to_ns", time.last);
	cw_json_uint(json, "whole_ns", trace->wall_ns);
	cw_json_bool(json, "partial", selection->is_partial);
	cw_json_text(json, "region", run->options->region ? run->options->region : "");
	cw_json_uint(json, "spans", run->nr_spans);
	cw_json_uint(json, "span_names", run->profile.whole.spans.count);
	cw_json_bool(json, "too_large_for_path",
	             may_have_path(trace) && run->nr_spans > MAX_SPANS_ON_GRAPH);
	cw_json_open(json, "processes", '[');
	cw_vec_each(process, &trace->processes)
		write_process(json, process);
	cw_json_close(json, ']');
	cw_json_open(json, "tracks", '[');
	for (uint32_t id = 0; id < trace->tracks.count; id++)
		write_track(json, &run->profile, id);
	cw_json_close(json, ']');
	cw_json_close(json, '}');
	cw_page_add(&run->page, "outline", &part);
	free(input);
}

static int add_idle_time(struct run_page *run, struct cw_error *error)
{
	struct cw_page_part part;
	struct cw_json *json = cw_part_begin(&part);
	struct cw_idle idle;
	int result = cw_idle_compute(&idle, run->profile.selection, error);

	cw_json_open(json, NULL, '{');
	cw_json_idle(json, &idle);
	cw_json_close(json, '}');
	cw_page_add(&run->page, "idle", &part);
	cw_idle_free(&idle);
	return result;
}

/* An input that lacks the links for one just has none. */
static int add_critical_path(struct run_page *run, struct cw_error *error)
{
	struct cw_whatif whatif;
	struct cw_page_part part;
	int result = cw_whatif_compute(&whatif, run->profile.selection, &(cw_text_vec){ 0 }, error);

	if (!result) {
		cw_whatif_json(&(struct cw_report){ .out = cw_part_begin(&part)->out }, &whatif);
		cw_page_add(&run->page, "whatif", &part);
		cw_page_spans_add_path(&run->spans, &whatif.path);
	}
	cw_whatif_free(&whatif);
	return result == -EINVAL ? 0 : result;
}

static int add_timeline(struct run_page *run, struct cw_error *error)
{
	const struct cw_selection *selection = run->profile.selection;
	bool has_gpu = selection->trace->devices.count > 1;
	int result = cw_series_of_samples(&run->series[CPU], selection, MAX_SAMPLES, error);

	if (!result && has_gpu)
		result = cw_series_of_launches(&run->series[GPU_BY_STACK],
		                               &run->series[GPU_BY_REGION], selection, MAX_LAUNCHES,
		                               error);
	if (!result && has_gpu)
		result = add_idle_time(run, error);
	if (!result)
		result = cw_page_add_counters(&run->page, &run->profile, error);
	if (!result)
		result = cw_page_add_messages(&run->page, selection, error);
	if (!result)
		result = cw_page_spans_load(&run->spans, &run->profile, &run->series[SPAN_TIME],
		                            error);
	if (!result && may_have_path(selection->trace) && run->nr_spans <= MAX_SPANS_ON_GRAPH)
		result = add_critical_path(run, error);
	return result;
}

static int add_parts(struct run_page *run, struct cw_page_outcome *outcome, struct cw_error *error)
{
	int result = add_report(run, error);

	if (!result)
		result = add_timeline(run, error);
	if (result)
		return result;
	add_outline(run);
	for (size_t i = 0; i < NR_SERIES; i++) {
		cw_series_prune(&run->series[i], CW_PAGE_MAX_NODES);
		cw_page_add_series(&run->page, series_names[i], &run->series[i]);
		cw_page_sources_note_series(&run->sources, &run->series[i]);
	}
	cw_page_add_coverage(&run->page, run->profile.selection, &run->sources);
	if (!run->options->omits_source)
		outcome->nr_source_files =
			cw_page_add_sources(&run->page, &run->sources, run->spans.trace);
	return cw_page_add_spans(
		&run->page, &run->spans,
		CW_MAX(cw_excess(MAX_PAGE_BYTES, run->page.bytes), LEAST_SPAN_BYTES), error);
}

int cw_page_of_run(const struct cw_selection *selection, const struct cw_page_options *options,
                   FILE *out, struct cw_page_outcome *outcome, struct cw_error *error)
{
	struct run_page run = { { out }, options };

	*outcome = (struct cw_page_outcome){ 0 };
	run.spans.launches = &run.series[GPU_BY_STACK];
	for (size_t i = 0; i < NR_SERIES; i++)
		run.series[i].trace = selection->trace;
	cw_profile_compute(&run.profile, selection, CW_BY_NOTHING);
	cw_note_poor_stacks(selection->trace, &run.profile.whole);
	cw_vec_each(total, &run.profile.whole.spans)
		run.nr_spans += (*total)->durations.count;

	int result = add_parts(&run, outcome, error);

	if (!result)
		cw_page_end(&run.page);
	outcome->bytes = run.page.bytes;
	outcome->cell_ns = run.spans.rows.cell_ns;
	for (size_t i = 0; i < NR_SERIES; i++)
		cw_series_free(&run.series[i]);
	cw_page_sources_free(&run.sources);
	cw_page_spans_free(&run.spans);
	cw_profile_free(&run.profile);
	return result;
}
