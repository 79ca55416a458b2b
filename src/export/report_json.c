#include "analysis/stack_quality.h"
#include "base/clock.h"
#include "export/findings_report.h"
#include "export/gpu_report.h"
#include "export/json_parts.h"
#include "export/labels.h"
#include "export/report.h"
#include "export/sections.h"
#include "export/step_report.h"

#define SCHEMA 1

static const struct cw_trace *trace_of(const struct cw_report *report)
{
	return report->profile->selection->trace;
}

static void write_processes(struct cw_json *json, const struct cw_selection *selection)
{
	cw_json_open(json, "processes", '[');
	for (uint32_t id = 1; id < selection->trace->processes.count; id++) {
		const struct cw_process *process = &selection->trace->processes.items[id];

		if (!cw_selection_has_process(selection, id))
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_int(json, "pid", process->pid);
		cw_json_int(json, "parent_pid", process->parent_pid);
		cw_json_text(json, "command", process->command);
		cw_json_uint(json, "threads", process->nr_threads);
		cw_json_uint(json, "cpu_ns", process->cpu_ns);
		cw_json_optional(json, "exit_status", process->status);
		cw_json_optional(json, "rank", process->rank);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_samples(struct cw_json *json, const struct cw_report *report,
                          const struct cw_group *group)
{
	const struct cw_trace *trace = trace_of(report);

	cw_json_open(json, "samples", '{');
	cw_json_uint(json, "count", group->nr_samples);
	cw_json_uint(json, "truncated", cw_stack_quality(trace, group).nr_truncated);
	cw_json_hotspots(json, trace, group,
	                 report->inlined ? CW_BY_INLINED_FUNCTION : CW_BY_FUNCTION, false);
	if (report->lines)
		cw_json_hotspots(json, trace, group, CW_BY_LINE, false);
	if (report->tree) {
		cw_tree tree = cw_tree_of_samples(trace, group, false);

		cw_json_tree(json, "tree", trace, &tree, false);
		cw_vec_free(&tree);
	}
	cw_json_close(json, '}');
}

static void write_spans(struct cw_json *json, const struct cw_trace *trace,
                        const struct cw_group *group)
{
	cw_json_open(json, "spans", '[');
	cw_vec_each(span, &group->spans) {
		const struct cw_span_name *name = &trace->names.items[(*span)->name];
		struct cw_distribution *durations = &(*span)->durations;

		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", name->text);
		cw_json_text(json, "category", cw_category_name(name->category));
		cw_json_uint(json, "count", durations->count);
		cw_json_uint(json, "total_ns", durations->total);
		cw_json_uint(json, "self_ns", cw_span_self_ns(*span));
		cw_json_uint(json, "min_ns", durations->min);
		cw_json_uint(json, "max_ns", durations->max);
		cw_json_uint(json, "mean_ns", cw_distribution_mean(durations));
		cw_json_uint(json, "stddev_ns", cw_distribution_deviation(durations));
		cw_json_uint(json, "p50_ns", cw_distribution_percentile(durations, 50));
		cw_json_uint(json, "p90_ns", cw_distribution_percentile(durations, 90));
		cw_json_uint(json, "p99_ns", cw_distribution_percentile(durations, 99));
		if (name->line) {
			cw_json_text(json, "file", name->file);
			cw_json_uint(json, "line", name->line);
		}
		cw_json_gpu_span(json, trace, (*span)->bytes, (*span)->shape);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_points(struct cw_json *json, const struct cw_trace *trace,
                         const struct cw_group *group)
{
	cw_json_open(json, "points", '[');
	cw_vec_each(point, &group->points) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", trace->names.items[(*point)->name].text);
		cw_json_uint(json, "progress", (*point)->counts[CW_POINT_PROGRESS]);
		cw_json_uint(json, "marks", (*point)->counts[CW_POINT_MARK]);
		cw_json_uint(json, "begins", (*point)->counts[CW_POINT_LATENCY_BEGIN]);
		cw_json_uint(json, "ends", (*point)->counts[CW_POINT_LATENCY_END]);
		cw_json_uint(json, "mean_latency_ns", cw_point_mean_latency_ns(*point));
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_group(struct cw_json *json, const struct cw_report *report,
                        const struct cw_group *group, const cw_tree *span_tree)
{
	write_samples(json, report, group);
	write_spans(json, trace_of(report), group);
	if (span_tree)
		cw_json_tree(json, "span_tree", trace_of(report), span_tree, true);
	write_points(json, trace_of(report), group);
}

static void write_group_identity(struct cw_json *json, const struct cw_profile *profile,
                                 const struct cw_group *group)
{
	const struct cw_trace *trace = profile->selection->trace;
	const struct cw_track *track =
		&trace->tracks.items[profile->grouping == CW_BY_THREAD ? group->key : 0];
	uint32_t process = profile->grouping == CW_BY_PROCESS ? group->key : track->process;
	char *label = cw_group_label(profile, group);

	cw_json_text(json, "label", label);
	cw_json_optional(json, "rank",
	                 profile->grouping == CW_BY_RANK ? (int64_t)group->key - 1
	                                                 : trace->processes.items[process].rank);
	cw_json_optional(json, "pid", process ? trace->processes.items[process].pid : -1);
	if (profile->grouping == CW_BY_THREAD) {
		cw_json_optional(json, "tid",
		                 track->kind == CW_TRACK_THREAD ? (int64_t)track->number : -1);
		cw_json_text(json, "name", track->name);
		cw_json_uint(json, "cpu_ns", track->cpu_ns);
	}
	free(label);
}

static void write_counters(struct cw_json *json, const struct cw_profile *profile)
{
	const struct cw_trace *trace = profile->selection->trace;

	cw_json_open(json, "counters", '[');
	cw_vec_each(counter, &profile->counters) {
		const struct cw_track *track = &trace->tracks.items[counter->track];

		if (!counter->count)
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", track->name);
		cw_json_text(json, "unit", track->unit);
		cw_json_optional(json, "pid",
		                 track->process ? trace->processes.items[track->process].pid : -1);
		cw_json_uint(json, "count", counter->count);
		cw_json_real(json, "min", counter->min);
		cw_json_real(json, "max", counter->max);
		cw_json_real(json, "last", counter->last);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

static void write_sampling(struct cw_json *json, const struct cw_sampling *sampling)
{
	cw_json_open(json, "sampling", '{');
	cw_json_text(json, "source", cw_sample_source_name(sampling->sources));
	cw_json_uint(json, "period_ns", sampling->period_ns);
	cw_json_uint(json, "real_hz", cw_real_sample_rate(sampling));
	cw_json_bool(json, "wall", sampling->includes_blocked);
	cw_json_uint(json, "signals", sampling->nr_signals);
	cw_json_uint(json, "handler_ns", sampling->signal_cost_ns);
	cw_json_close(json, '}');
}

static void write_facts(struct cw_json *json, const struct cw_selection *selection)
{
	cw_json_open(json, "facts", '[');
	cw_vec_each(fact, &selection->trace->facts) {
		if (!cw_selection_has_process(selection, fact->process))
			continue;
		cw_json_open(json, NULL, '{');
		cw_json_int(json, "pid", selection->trace->processes.items[fact->process].pid);
		cw_json_text(json, "key", fact->key);
		cw_json_text(json, "text", fact->text);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}

void cw_report_json(const struct cw_report *report)
{
	const struct cw_profile *profile = report->profile;
	const struct cw_trace *trace = trace_of(report);
	struct cw_json json = { .out = report->out, .break_depth = 2 };

	cw_json_open(&json, NULL, '{');
	cw_json_uint(&json, "schema", SCHEMA);
	cw_json_bool(&json, "complete", trace->is_complete);
	cw_json_open(&json, "problems", '[');
	cw_vec_each(problem, &trace->problems)
		cw_json_text(&json, NULL, *problem);
	cw_json_close(&json, ']');
	cw_json_uint(&json, "dropped_events", trace->nr_dropped);
	cw_json_uint(&json, "wall_ns", profile->selection->wall_ns);
	if (trace->kept_from_ns)
		cw_json_uint(&json, "kept_from_ns", trace->kept_from_ns);
	cw_json_text(&json, "command", trace->command);
	write_sampling(&json, &trace->sampling);
	write_processes(&json, profile->selection);
	write_group(&json, report, &profile->whole,
	            report->tree && !profile->grouping ? report->span_trees : NULL);
	write_counters(&json, profile);
	cw_json_gpu(&json, report);
	cw_sections_json(&json, report);
	write_facts(&json, profile->selection);
	cw_json_steps(&json, report);
	cw_json_open(&json, "groups", '[');
	for (size_t i = 0; i < profile->groups.count; i++) {
		cw_json_open(&json, NULL, '{');
		write_group_identity(&json, profile, profile->groups.items[i]);
		write_group(&json, report, profile->groups.items[i],
		            report->tree ? &report->span_trees[i] : NULL);
		cw_json_close(&json, '}');
	}
	cw_json_close(&json, ']');
	cw_json_findings(&json, &report->findings);
	cw_json_close(&json, '}');
}
