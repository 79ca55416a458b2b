#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "export/labels.h"
#include "export/text_parts.h"

/* Branches below this share of the whole are left out, unless all rows are asked for. */
#define MIN_TREE_PERCENT 0.5
#define MAX_INDENT 40u

static void print_left_out(const struct cw_report *report, size_t count)
{
	if (count)
		cw_print(report, CW_DIM, "  ... %s more (--top 0 shows all)\n",
		         cw_text_count(count).text);
}

static void print_branch_name(const struct cw_report *report, const char *name, uint32_t depth,
                              size_t used)
{
	unsigned indent = CW_MIN(depth, MAX_INDENT);

	cw_print(report, CW_PLAIN, "%*s", (int)indent, "");
	if (depth > MAX_INDENT)
		cw_print(report, CW_DIM, "(%u) ", depth);
	cw_print_name(report, CW_PLAIN, name, used + indent);
}

static void print_sample_tree(const struct cw_report *report, const struct cw_group *group)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	cw_tree tree = cw_tree_of_samples(trace, group, true);
	size_t nr_left_out = 0;

	if (tree.count)
		cw_print_heading(report, "%7s %7s  %s", "Total", "Self", "Call tree");
	cw_vec_each(node, &tree) {
		if (report->max_rows &&
		    cw_percent(node->total, group->nr_samples) < MIN_TREE_PERCENT) {
			nr_left_out++;
			continue;
		}
		cw_print(report, CW_PLAIN, "%6.1f%% %6.1f%%  ",
		         cw_percent(node->total, group->nr_samples),
		         cw_percent(node->self, group->nr_samples));
		print_branch_name(report, trace->functions.items[node->label].name, node->depth,
		                  17);
		if (node->count > 1)
			cw_print(report, CW_DIM, "  recursive, up to %s deep",
			         cw_text_count(node->count).text);
		fputc('\n', report->out);
	}
	print_left_out(report, nr_left_out);
	cw_vec_free(&tree);
}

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
		if (cw_rows_to_show(report, tree->count) < tree->count &&
		    cw_percent(node->total, whole_ns) < MIN_TREE_PERCENT) {
			nr_left_out++;
			continue;
		}
		cw_print(report, CW_PLAIN, "%11s %8s %8s  ", cw_text_count(node->count).text,
		         cw_text_duration(node->total).text, cw_text_duration(node->self).text);
		print_branch_name(report,
		                  report->profile->selection->trace->names.items[node->label].text,
		                  node->depth, 31);
		fputc('\n', report->out);
	}
	print_left_out(report, nr_left_out);
}

static void print_points(const struct cw_report *report, const struct cw_group *group)
{
	const struct cw_selection *selection = report->profile->selection;
	size_t shown = cw_rows_to_show(report, group->points.count);

	if (shown)
		cw_print_heading(report, "%11s %11s %9s  %s", "Count", "Per second", "Latency",
		                 "Progress point");
	for (size_t i = 0; i < shown; i++) {
		const struct cw_point_total *point = group->points.items[i];
		uint64_t count = CW_MAX(point->counts[CW_POINT_PROGRESS],
		                        point->counts[CW_POINT_LATENCY_END]);
		uint64_t latency_ns = cw_point_mean_latency_ns(point);

		cw_print(report, CW_PLAIN, "%11s %11.1f %9s  ", cw_text_count(count).text,
		         cw_percent(count, selection->wall_ns) / 100 * CW_NS_PER_S,
		         latency_ns ? cw_text_duration(latency_ns).text : "");
		cw_print_name(report, CW_PLAIN, selection->trace->names.items[point->name].text,
		              35);
		fputc('\n', report->out);
	}
	print_left_out(report, group->points.count - shown);
}

static void print_group(const struct cw_report *report, const struct cw_group *group, size_t index)
{
	if (report->tree) {
		print_sample_tree(report, group);
		print_span_tree(report, &report->span_trees[index]);
	}
	if (report->lines)
		print_left_out(report, cw_print_hotspots(report, group, CW_BY_LINE));
	if (report->tree || report->lines)
		return;
	print_left_out(report, cw_print_hotspots(report, group,
	                                         report->inlined ? CW_BY_INLINED_FUNCTION
	                                                         : CW_BY_FUNCTION));
	print_left_out(report, cw_print_spans(report, group, false));
	print_left_out(report, cw_print_spans(report, group, true));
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
	print_left_out(report, profile->groups.count - shown);
}

static void print_value(const struct cw_report *report, double value, const char *unit)
{
	char text[48];

	if (!strcmp(unit, "bytes") && value >= 0 && value < 1e18)
		snprintf(text, sizeof(text), "%s", cw_text_bytes((uint64_t)value).text);
	else if (value >= 0 && value < 1e12 && value == floor(value))
		snprintf(text, sizeof(text), "%s%s", cw_text_count((uint64_t)value).text,
		         !strcmp(unit, "%")     ? "%"
		         : !strcmp(unit, "MHz") ? " MHz"
		                                : "");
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
			    (ours && report->max_rows && track->process != busiest))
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
	print_left_out(report, count - cw_rows_to_show(report, count));
}

void cw_report_text(const struct cw_report *report)
{
	cw_print_overview(report);
	cw_print_problems(report, SIZE_MAX);
	if (report->profile->grouping)
		print_groups(report);
	else
		print_group(report, &report->profile->whole, 0);
	if (!report->tree && !report->lines && !report->profile->grouping)
		print_counters(report);
}
