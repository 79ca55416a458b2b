#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "export/findings_report.h"
#include "export/gpu_report.h"
#include "export/labels.h"
#include "export/sections.h"
#include "export/step_report.h"
#include "export/text_parts.h"

static void print_span_tree(const struct cw_report *report, const cw_tree *tree)
{
	uint64_t whole_ns = 0;
	size_t nr_left_out = 0;

	cw_vec_each(node, tree)
		whole_ns += node->self;
	if (tree->count)
		cw_print_heading(report, "%11s %8s %8s  %s", "Count", "Total", "Self",
		                 "Region tree");
	cw_vec_each(node, tree) {
		if (cw_is_too_slight(report, tree->count, node->total, whole_ns)) {
			nr_left_out++;
			continue;
		}
		cw_print(report, CW_PLAIN, "%11s %8s %8s  ", cw_text_count(node->count).text,
		         cw_text_duration(node->total).text, cw_text_duration(node->self).text);
		cw_print_branch_name(
			report, report->profile->selection->trace->names.items[node->label].text,
			node->depth, 31);
		if (node->nr_recursive)
			cw_print(report, CW_DIM, "  recursive");
		fputc('\n', report->out);
	}
	cw_print_left_out(report, nr_left_out);
}

static void print_points(const struct cw_report *report, const struct cw_group *group)
{
	const struct cw_selection *selection = report->profile->selection;
	size_t shown = cw_rows_to_show(report, group->points.count);

	if (shown)
		cw_print_heading(report, "%11s %11s %9s  %s", "Count", "Per second", "Latency",
		                 "Progress point or mark");
	for (size_t i = 0; i < shown; i++) {
		const struct cw_point_total *point = group->points.items[i];
		uint64_t count =
			CW_MAX(point->counts[CW_POINT_PROGRESS] + point->counts[CW_POINT_MARK],
		               point->counts[CW_POINT_LATENCY_END]);
		uint64_t latency_ns = cw_point_mean_latency_ns(point);

		cw_print(report, CW_PLAIN, "%11s %11.1f %9s  ", cw_text_count(count).text,
		         cw_percent(count, selection->wall_ns) / 100 * CW_NS_PER_S,
		         latency_ns ? cw_text_duration(latency_ns).text : "");
		cw_print_name(report, CW_PLAIN, selection->trace->names.items[point->name].text,
		              35);
		fputc('\n', report->out);
	}
	cw_print_left_out(report, group->points.count - shown);
}

static void print_group(const struct cw_report *report, const struct cw_group *group, size_t index)
{
	if (report->tree) {
		cw_print_stack_tree(report, group);
		print_span_tree(report, &report->span_trees[index]);
	}
	if (report->lines)
		cw_print_left_out(report, cw_print_hotspots(report, group, CW_BY_LINE));
	if (report->tree || report->lines)
		return;
	cw_print_left_out(report, cw_print_hotspots(report, group,
	                                            report->inlined ? CW_BY_INLINED_FUNCTION
	                                                            : CW_BY_FUNCTION));
	cw_print_left_out(report, cw_print_spans(report, group, false));
	cw_print_gpu_spans(report, group);
	print_points(report, group);
}

static void print_groups(const struct cw_report *report)
{
	const struct cw_profile *profile = report->profile;
	size_t shown = cw_rows_to_show(report, profile->groups.count);

	for (size_t i = 0; i < shown; i++) {
		const struct cw_group *group = profile->groups.items[i];
		char *label = cw_group_label(profile, group);

		cw_print(report, CW_BOLD, "\n== ");
		cw_print_name(report, CW_BOLD, label, 30);
		if (group->nr_samples)
			cw_print(report, CW_PLAIN, ", %.1f%% of the samples",
			         cw_percent(group->nr_samples, profile->whole.nr_samples));
		fputc('\n', report->out);
		print_group(report, group, i);
		free(label);
	}
	cw_print_left_out(report, profile->groups.count - shown);
}

static void print_value(const struct cw_report *report, double value, const char *unit)
{
	const char *shown_unit = strstr("% MHz W °C", unit) ? unit : "";
	char text[48];

	if (!strcmp(unit, "bytes") && value >= 0 && value < 1e18)
		snprintf(text, sizeof(text), "%s", cw_text_bytes((uint64_t)value).text);
	else if (value >= 0 && value < 1e12 && value == floor(value))
		snprintf(text, sizeof(text), "%s%s%s", cw_text_count((uint64_t)value).text,
		         *shown_unit && *shown_unit != '%' ? " " : "", shown_unit);
	else
		snprintf(text, sizeof(text), "%.6g", value);
	cw_print(report, CW_PLAIN, "%11s ", text);
}

/* The program's own counters, then our metrics, which have units, of the busiest process. */
static void print_counters(const struct cw_report *report)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	size_t count = 0, busiest = 0;

	for (size_t id = 1; id < trace->processes.count; id++)
		if (!busiest ||
		    trace->processes.items[id].cpu_ns > trace->processes.items[busiest].cpu_ns)
			busiest = id;
	for (int ours = 0; ours < 2; ours++) {
		cw_vec_each(counter, &report->profile->counters) {
			const struct cw_track *track = &trace->tracks.items[counter->track];

			if (!counter->count || !!*track->unit != ours ||
			    (ours && report->max_rows && track->process != busiest &&
			     !cw_text_starts_with(track->name, "GPU ")))
				continue;
			if (!count++)
				cw_print_heading(report, "%11s %11s %11s  %s", "Least", "Most",
				                 "Last", "Counter");
			if (count != cw_rows_to_show(report, count))
				continue;
			print_value(report, counter->min, track->unit);
			print_value(report, counter->max, track->unit);
			print_value(report, counter->last, track->unit);
			fputc(' ', report->out);
			cw_print_name(report, CW_PLAIN, track->name, 37);
			if (trace->processes.count > 2 && track->process)
				cw_print(report, CW_DIM, "  process %d",
				         trace->processes.items[track->process].pid);
			fputc('\n', report->out);
		}
	}
	cw_print_left_out(report, count - cw_rows_to_show(report, count));
}

void cw_report_text(const struct cw_report *report)
{
	cw_print_overview(report);
	cw_print_devices(report);
	cw_print_problems(report, SIZE_MAX);
	cw_print_findings(report);
	if (report->profile->grouping)
		print_groups(report);
	else
		print_group(report, &report->profile->whole, 0);
	if (!report->profile->grouping)
		cw_print_gpu_time(report);
	cw_print_steps(report);
	cw_sections_print(report);
	if (!report->tree && !report->lines && !report->profile->grouping)
		print_counters(report);
}
