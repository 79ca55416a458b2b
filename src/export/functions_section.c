/* What tracing native functions has cost, and the calls that were only counted. */
#include "analysis/distortion.h"
#include "base/text.h"
#include "export/sections.h"
#include "export/text_parts.h"

/* Of the CPU time. Less is not worth advice. */
#define NOTEWORTHY_PERCENT 5
#define MAX_BRIEF_ROWS 2u

static int compute(void **state, const struct cw_profile *profile, struct cw_error *error)
{
	struct cw_distortion distortion = cw_distortion_of(profile);

	if (distortion.functions.count)
		*(struct cw_distortion *)(*state = cw_new(struct cw_distortion)) = distortion;
	return 0;
}

static double share_of(const struct cw_distortion *distortion, uint64_t ns)
{
	return CW_MIN(cw_percent(ns, distortion->cpu_ns), 100);
}

static void print_rows(const struct cw_report *report, const struct cw_distortion *distortion,
                       bool is_noteworthy)
{
	size_t count = 0, limit = report->brief
	                                  ? MAX_BRIEF_ROWS
	                                  : cw_rows_to_show(report, distortion->functions.count);

	cw_vec_each(row, &distortion->functions) {
		if (!row->nr_counted && !(row->is_distorted && is_noteworthy && !report->brief))
			continue;
		if (!count)
			cw_print_heading(report, "%13s %13s %10s  %s", "Timed", "Only counted",
			                 "Distortion", "Function");
		if (count++ >= limit)
			continue;
		cw_print(report, CW_PLAIN, "%13s %13s %10s  ", cw_text_count(row->nr_timed).text,
		         cw_text_count(row->nr_counted).text,
		         cw_text_duration(row->distortion_ns).text);
		cw_print_name(report, CW_PLAIN, row->name, 40);
		fputc('\n', report->out);
	}
	if (!report->brief)
		cw_print_left_out(report, cw_excess(count, limit));
}

static void print(const struct cw_report *report, const void *state)
{
	const struct cw_distortion *distortion = state;
	double share = share_of(distortion, distortion->distortion_ns);
	bool is_noteworthy = share >= NOTEWORTHY_PERCENT;

	print_rows(report, distortion, is_noteworthy);
	if (!distortion->nr_timed || (report->brief && !is_noteworthy))
		return;
	cw_print(report, is_noteworthy ? CW_WARNING : CW_DIM,
	         "\nTiming %s %s at %s each added about %s, %.0f%% of the CPU time.\n",
	         cw_text_count(distortion->nr_timed).text,
	         cw_text_plural(distortion->nr_timed, "call", "calls"),
	         cw_text_duration(distortion->call_cost_ns).text,
	         cw_text_duration(distortion->distortion_ns).text, share);
	if (is_noteworthy)
		cw_print(report, CW_PLAIN,
		         "To only count the frequent ones, add --functions-limit 10000 or "
		         "--functions-count REGEX.\n");
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *state)
{
	static const struct cw_distortion none;
	const struct cw_distortion *distortion = state ? state : &none;

	cw_json_open(json, "function_tracing", '{');
	if (state) {
		cw_json_uint(json, "call_cost_ns", distortion->call_cost_ns);
		cw_json_uint(json, "distortion_ns", distortion->distortion_ns);
		cw_json_open(json, "functions", '[');
	}
	cw_vec_each(row, &distortion->functions) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", row->name);
		cw_json_uint(json, "calls", row->nr_timed + row->nr_counted);
		cw_json_uint(json, "timed", row->nr_timed);
		cw_json_uint(json, "distortion_ns", row->distortion_ns);
		cw_json_bool(json, "distorted", row->is_distorted);
		cw_json_close(json, '}');
	}
	if (state)
		cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void release(void *state)
{
	cw_vec_free(&((struct cw_distortion *)state)->functions);
	free(state);
}

const struct cw_report_section cw_functions_section = { compute, print, write_json, release };
