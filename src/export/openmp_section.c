/* The OpenMP part of `causeway report`: regions, waits and offload. */
#include "analysis/openmp_offload.h"
#include "base/text.h"
#include "export/sections.h"
#include "export/text_parts.h"

#define BRIEF_ROWS 3u
#define NOTABLE_IMBALANCE_PERCENT 5
/* Below this, one thread's share is too like another's to name them. */
#define NOTABLE_RATIO 1.1

struct state {
	cw_openmp_region_vec regions;
	CW_VEC(const struct cw_span_total *) waits;
	cw_offload_vec offload;
	bool is_untraced;
};

static const struct cw_trace *trace_of(const struct cw_report *report)
{
	return report->profile->selection->trace;
}

static int compare_waits(const void *left, const void *right)
{
	const struct cw_span_total *const *a = left, *const *b = right;
	int order = CW_ORDER(cw_span_self_ns(*b), cw_span_self_ns(*a));

	return order ? order : CW_ORDER((*a)->name, (*b)->name);
}

static bool was_sampled_in_region(const struct cw_trace *trace)
{
	cw_vec_each(function, &trace->functions)
		if (!strcmp(function->name, "GOMP_parallel") ||
		    !strcmp(function->name, "__kmp_invoke_microtask"))
			return true;
	return false;
}

static int compute(void **result, const struct cw_profile *profile, struct cw_error *error)
{
	const struct cw_trace *trace = profile->selection->trace;
	bool is_traced = cw_trace_has_category(trace, CW_CATEGORY_OPENMP);

	if (!is_traced && !was_sampled_in_region(trace))
		return 0;

	struct state *state = *result = cw_new(struct state);

	state->is_untraced = !is_traced;
	if (!is_traced)
		return 0;
	state->regions = cw_openmp_regions(profile->selection);
	state->offload = cw_offload_totals(profile->selection);
	cw_vec_each(span, &profile->whole.spans) {
		enum cw_openmp_event event = cw_openmp_event_of(&trace->names.items[(*span)->name]);

		if (event != CW_OMP_NR_EVENTS && cw_openmp_events[event].role == CW_OMP_WAITS)
			cw_vec_push(&state->waits, *span);
	}
	cw_vec_sort(&state->waits, compare_waits);
	return 0;
}

/* Whether it names a runtime that no earlier fact has named. */
static bool is_new_runtime(const struct cw_trace *trace, const struct cw_fact *fact)
{
	if (!fact->key || strcmp(fact->key, CW_OPENMP_RUNTIME_FACT) != 0)
		return false;
	for (const struct cw_fact *earlier = trace->facts.items; earlier < fact; earlier++)
		if (earlier->key == fact->key && earlier->text == fact->text)
			return false;
	return true;
}

/* Ends a row whose columns are `used` wide. */
static void print_site(const struct cw_report *report, uint32_t id, size_t used)
{
	const struct cw_span_name *name = &trace_of(report)->names.items[id];

	used = cw_print_name(report, CW_PLAIN, name->text, used);
	if (name->line) {
		char *place = cw_format("  %s:%u", cw_text_basename(name->file), name->line);

		cw_print_name(report, CW_DIM, place, used);
		free(place);
	}
	fputc('\n', report->out);
}

static size_t rows_to_show(const struct cw_report *report, size_t count)
{
	return report->brief ? CW_MIN(count, BRIEF_ROWS) : cw_rows_to_show(report, count);
}

static void print_left_out(const struct cw_report *report, size_t count)
{
	if (!report->brief)
		cw_print_left_out(report, count - rows_to_show(report, count));
}

/* Infinite if some thread did nothing. */
static double ratio_of(const struct cw_openmp_region *region)
{
	return (double)region->thread_work_ns.items[region->busiest] /
	       (double)region->thread_work_ns.items[region->idlest];
}

static void explain_imbalance(const struct cw_report *report, const struct cw_openmp_region *region)
{
	double ratio = ratio_of(region);

	cw_print(report, CW_WARNING, "%13s", "");
	if (ratio > 100)
		cw_print(report, CW_WARNING, "thread %u has next to no work", region->idlest);
	else if (ratio >= NOTABLE_RATIO)
		cw_print(report, CW_WARNING, "thread %u works %.2fx as long as thread %u",
		         region->busiest, ratio, region->idlest);
	else
		cw_print(report, CW_WARNING, "the slowest thread changes from call to call");
	cw_print(report, CW_WARNING, "; even shares would save %s\n",
	         cw_text_duration(region->imbalance_ns).text);
}

static void print_regions(const struct cw_report *report, const cw_openmp_region_vec *regions)
{
	cw_print_heading(report, "%11s %8s %7s %8s %8s %9s  %s", "Calls", "Time", "Threads", "Work",
	                 "Wait", "Imbalance", "OpenMP region");
	for (size_t i = 0; i < rows_to_show(report, regions->count); i++) {
		const struct cw_openmp_region *region = &regions->items[i];
		double percent = cw_percent(region->imbalance_ns, region->total_ns);

		cw_print(report, CW_PLAIN, "%11s %8s %7u %8s %8s %8.1f%%  ",
		         cw_text_count(region->count).text, cw_text_duration(region->total_ns).text,
		         region->threads, cw_text_duration(region->work_ns).text,
		         cw_text_duration(region->wait_ns).text, percent);
		print_site(report, region->name, 58);
		if (percent >= NOTABLE_IMBALANCE_PERCENT)
			explain_imbalance(report, region);
	}
	print_left_out(report, regions->count);
}

static void print_waits(const struct cw_report *report, const struct state *state)
{
	cw_print_heading(report, "%11s %8s  %s", "Waits", "Waited", "OpenMP wait");
	for (size_t i = 0; i < rows_to_show(report, state->waits.count); i++) {
		const struct cw_span_total *wait = state->waits.items[i];

		cw_print(report, CW_PLAIN, "%11s %8s  ", cw_text_count(wait->durations.count).text,
		         cw_text_duration(cw_span_self_ns(wait)).text);
		print_site(report, wait->name, 22);
	}
	print_left_out(report, state->waits.count);
}

static void print_offload(const struct cw_report *report, const cw_offload_vec *totals)
{
	cw_print_heading(report, "%11s %8s %8s %9s %7s  %s", "Calls", "Host", "Device", "Bytes",
	                 "Teams", "OpenMP offload");
	for (size_t i = 0; i < rows_to_show(report, totals->count); i++) {
		const struct cw_offload_total *total = &totals->items[i];

		cw_print(report, CW_PLAIN, "%11s %8s %8s %9s %7s  ",
		         cw_text_count(total->count).text, cw_text_duration(total->host_ns).text,
		         cw_text_duration(total->device_ns).text,
		         total->bytes ? cw_text_bytes(total->bytes).text : "",
		         total->granted_teams ? cw_text_count(total->granted_teams).text : "");
		print_site(report, total->name, 49);
	}
	print_left_out(report, totals->count);
}

static void print(const struct cw_report *report, const void *opaque)
{
	const struct cw_trace *trace = trace_of(report);
	const struct state *state = opaque;

	if (state->is_untraced)
		cw_print(report, CW_DIM,
		         "\nThe program uses OpenMP, which was not traced. That takes a shared "
		         "runtime, "
		         "no other\nOMPT tool, and neither OMP_TOOL=disabled nor --no-trace "
		         "openmp.\n");
	if (state->regions.count)
		print_regions(report, &state->regions);
	if (state->waits.count && !report->brief)
		print_waits(report, state);
	if (state->offload.count)
		print_offload(report, &state->offload);
	cw_vec_each(fact, &trace->facts) {
		if (report->brief || !is_new_runtime(trace, fact))
			continue;
		cw_print(report, CW_DIM, "OpenMP runtime: ");
		cw_print_name(report, CW_DIM, fact->text, 16);
		fputc('\n', report->out);
	}
}

static void open_row(struct cw_json *json, const struct cw_report *report, uint32_t id,
                     uint64_t count)
{
	const struct cw_span_name *name = &trace_of(report)->names.items[id];

	cw_json_open(json, NULL, '{');
	cw_json_text(json, "name", name->text);
	cw_json_text(json, "file", name->file ? name->file : "");
	cw_json_uint(json, "line", name->line);
	cw_json_uint(json, "count", count);
}

static void write_region(struct cw_json *json, const struct cw_report *report,
                         const struct cw_openmp_region *region)
{
	open_row(json, report, region->name, region->count);
	cw_json_uint(json, "threads", region->threads);
	cw_json_uint(json, "total_ns", region->total_ns);
	cw_json_uint(json, "work_ns", region->work_ns);
	cw_json_uint(json, "wait_ns", region->wait_ns);
	cw_json_uint(json, "imbalance_ns", region->imbalance_ns);
	cw_json_uint(json, "busiest_thread", region->busiest);
	cw_json_real(json, "ratio", ratio_of(region));
	cw_json_open(json, "thread_work_ns", '[');
	cw_vec_each(work_ns, &region->thread_work_ns)
		cw_json_uint(json, NULL, *work_ns);
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_offload(struct cw_json *json, const struct cw_report *report,
                          const struct cw_offload_total *total)
{
	open_row(json, report, total->name, total->count);
	cw_json_uint(json, "host_ns", total->host_ns);
	cw_json_uint(json, "device_ns", total->device_ns);
	cw_json_bool(json, "from_back_end", total->is_from_back_end);
	cw_json_uint(json, "bytes", total->bytes);
	cw_json_uint(json, "requested_teams", total->requested_teams);
	cw_json_uint(json, "granted_teams", total->granted_teams);
	cw_json_close(json, '}');
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *opaque)
{
	const struct cw_trace *trace = trace_of(report);
	const struct state none = { 0 }, *state = opaque ? opaque : &none;

	cw_json_open(json, "openmp", '{');
	cw_json_open(json, "runtimes", '[');
	cw_vec_each(fact, &trace->facts)
		if (is_new_runtime(trace, fact))
			cw_json_text(json, NULL, fact->text);
	cw_json_close(json, ']');
	cw_json_open(json, "regions", '[');
	cw_vec_each(region, &state->regions)
		write_region(json, report, region);
	cw_json_close(json, ']');
	cw_json_open(json, "waits", '[');
	cw_vec_each(wait, &state->waits) {
		open_row(json, report, (*wait)->name, (*wait)->durations.count);
		cw_json_uint(json, "wait_ns", cw_span_self_ns(*wait));
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_open(json, "offload", '[');
	cw_vec_each(total, &state->offload)
		write_offload(json, report, total);
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void release(void *opaque)
{
	struct state *state = opaque;

	cw_openmp_regions_free(&state->regions);
	cw_vec_free(&state->waits);
	cw_vec_free(&state->offload);
	free(state);
}

static void share(const void *state, struct cw_known_results *known)
{
	known->openmp = &((const struct state *)state)->regions;
}

const struct cw_report_section cw_openmp_section = { compute, print, write_json, release, share };
