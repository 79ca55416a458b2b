#include <math.h>

#include "analysis/causal.h"
#include "base/text.h"
#include "export/sections.h"
#include "export/text_parts.h"

#define MAX_BRIEF_ROWS 8u
#define MAX_BRIEF_SERIES 3u
#define CURVE_CHARS 6u
#define ROW_COLUMNS 50u

static int compute(void **state, const struct cw_profile *profile, struct cw_error *error)
{
	cw_causal_curves curves = cw_causal_curves_find(profile->selection);

	if (curves.count)
		*(cw_causal_curves *)(*state = cw_new(cw_causal_curves)) = curves;
	return 0;
}

static bool is_same_series(const struct cw_causal_curve *a, const struct cw_causal_curve *b)
{
	return a->progress == b->progress && a->is_latency == b->is_latency;
}

static double effect_at(const struct cw_causal_curve *curve, double speedup)
{
	const struct cw_causal_point *right = curve->points.items + 1;

	while (right < cw_vec_last(&curve->points) && right->speedup < speedup)
		right++;
	return right[-1].effect + (right->effect - right[-1].effect) *
	                                  (speedup - right[-1].speedup) /
	                                  (right->speedup - right[-1].speedup);
}

/* From no speed-up to its largest. A full bar is `most`, or its own top; a loss hangs from the top.
 */
static void print_curve(const struct cw_report *report, const struct cw_causal_curve *curve,
                        double most)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	double largest = cw_vec_last(&curve->points)->speedup;

	cw_vec_each(point, &curve->points)
		most = fmax(most, point->effect);
	for (unsigned i = 1; i <= CURVE_CHARS; i++) {
		double height = 7 * effect_at(curve, largest * i / CURVE_CHARS) / most;

		fputs(height <= -0.5 ? "▔" : bars[lround(fmin(fmax(height, 0), 7))], report->out);
	}
}

static void print_row(const struct cw_report *report, const struct cw_causal_curve *curve,
                      double most)
{
	static const char *const remarks[] = {
		[CW_CAUSAL_UNSURE] = "  too little data", [CW_CAUSAL_FALLS] = "  falls: contention"
	};
	const struct cw_causal_point *point = cw_causal_headline(curve);

	cw_print(report, curve->verdict == CW_CAUSAL_RISES ? CW_BOLD : CW_PLAIN, "%6.1f%% ±%5.1f",
	         point->effect, point->high - point->effect);
	cw_print(report, CW_PLAIN, " %8u%%  ", point->speedup);
	print_curve(report, curve, most);
	if (curve->cpu_percent < 0)
		cw_print(report, CW_PLAIN, " %6s  ", "");
	else
		cw_print(report, CW_PLAIN, " %5.1f%%  ", curve->cpu_percent);
	cw_print_name(report, CW_PLAIN, curve->candidate->name, ROW_COLUMNS);
	if (remarks[curve->verdict])
		cw_print(report, CW_WARNING, "%s", remarks[curve->verdict]);
	fputc('\n', report->out);
}

static void print_advice(const struct cw_report *report, const struct cw_causal_curve *best,
                         size_t nr_unsure)
{
	for (size_t i = 1; best->verdict == CW_CAUSAL_RISES && i < best->points.count; i++) {
		struct cw_causal_point point = cw_causal_quote(best, &best->points.items[i]);

		if (point.speedup != cw_causal_headline(best)->speedup && point.speedup != 20)
			continue;
		cw_print(report, CW_PLAIN, "Making ");
		cw_print_name(report, CW_BOLD, best->candidate->name, 70);
		cw_print(report, CW_PLAIN,
		         " %u%% faster makes %s %.0f%% faster, give or take %.0f.\n", point.speedup,
		         best->is_latency ? "requests" : "the program", point.effect,
		         fmax(point.high - point.effect, 1));
	}
	if (nr_unsure)
		cw_print(report, CW_WARNING,
		         "Too little data for %zu: run for longer, add --runs, or narrow with "
		         "--only.\n",
		         nr_unsure);
}

static void print_series(const struct cw_report *report, const struct cw_causal_curve *curves,
                         size_t count)
{
	size_t shown =
		report->brief ? CW_MIN(count, MAX_BRIEF_ROWS) : cw_rows_to_show(report, count);
	size_t nr_unsure = 0;
	double most = 10;

	for (const struct cw_causal_curve *curve = curves; curve < curves + count; curve++) {
		nr_unsure += curve->verdict == CW_CAUSAL_UNSURE;
		cw_vec_each(point, &curve->points)
			if (curve->verdict == CW_CAUSAL_RISES)
				most = fmax(most, point->effect);
	}
	cw_print(report, CW_PLAIN, "\nWhat a speed-up would gain in the %s of ",
	         curves->is_latency ? "latency" : "throughput");
	cw_print_name(report, CW_BOLD, curves->progress, 50);
	cw_print_heading(report, "%7s %6s %9s  %-6s %6s  %s", "Gain", "95%", "If faster", "Curve",
	                 "CPU", "Candidate");
	for (size_t i = 0; i < shown; i++)
		print_row(report, &curves[i], most);
	if (!report->brief)
		cw_print_left_out(report, count - shown);
	print_advice(report, curves, nr_unsure);
}

static void print(const struct cw_report *report, const void *state)
{
	const cw_causal_curves *curves = state;
	size_t nr_series = 0;

	for (size_t first = 0, end = 0; first < curves->count; first = end) {
		while (end < curves->count &&
		       is_same_series(&curves->items[first], &curves->items[end]))
			end++;
		if (!report->brief || nr_series++ < MAX_BRIEF_SERIES)
			print_series(report, &curves->items[first], end - first);
	}
}

static void write_percent(struct cw_json *json, const char *key, double percent)
{
	cw_json_real(json, key, round(1000 * percent) / 1000 + 0.0);
}

static void write_curve(struct cw_json *json, const struct cw_causal_curve *curve)
{
	cw_json_open(json, NULL, '{');
	cw_json_text(json, "name", curve->candidate->name);
	cw_json_text(json, "progress", curve->progress);
	cw_json_text(json, "kind", curve->is_latency ? "latency" : "throughput");
	cw_json_text(json, "verdict", cw_causal_verdict_name(curve->verdict));
	cw_json_text(json, "file", curve->candidate->file);
	cw_json_uint(json, "line", curve->candidate->line);
	write_percent(json, "cpu_percent", curve->cpu_percent < 0 ? NAN : curve->cpu_percent);
	cw_json_open(json, "points", '[');
	cw_vec_each(point, &curve->points) {
		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "speedup", point->speedup);
		write_percent(json, "effect", point->effect);
		write_percent(json, "low", point->low);
		write_percent(json, "high", point->high);
		cw_json_uint(json, "experiments", point->nr_experiments);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

static void write_json(struct cw_json *json, const struct cw_report *report, const void *state)
{
	const cw_causal_curves *curves = state;

	cw_json_open(json, "causal", '[');
	for (size_t i = 0; curves && i < curves->count; i++)
		write_curve(json, &curves->items[i]);
	cw_json_close(json, ']');
	cw_json_uint(json, "experiments",
	             report->profile->selection->trace->experiments.list.count);
}

static void release(void *state)
{
	cw_causal_curves_free(state);
	free(state);
}

const struct cw_report_section cw_causal_section = { compute, print, write_json, release };
