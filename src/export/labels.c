#include "export/labels.h"

#include "base/clock.h"
#include "base/text.h"

char *cw_process_label(const struct cw_process *process)
{
	char *program = cw_strndup(process->command, strcspn(process->command, " "));
	char *label = cw_strdup(cw_text_basename(program));

	free(program);
	return label;
}

char *cw_device_label(const struct cw_trace *trace, uint32_t id)
{
	const struct cw_device *device = &trace->devices.items[id];

	/* The first and the last differ if any do. */
	if (device->rank >= 0 && trace->devices.items[1].rank != cw_vec_last(&trace->devices)->rank)
		return cw_format("Rank %d GPU %u", device->rank, device->number);
	return cw_format("GPU %u", device->number);
}

static char *queue_label(const struct cw_trace *trace, const struct cw_track *track)
{
	const struct cw_device *device = &trace->devices.items[track->device];

	return cw_format("GPU %u %s %u", device->number,
	                 device->backend > CW_GPU_CUDA ? "queue" : "stream", track->number);
}

char *cw_track_label(const struct cw_trace *trace, uint32_t id, uint32_t lane)
{
	const struct cw_track *track = &trace->tracks.items[id];
	char *label =
		track->kind == CW_TRACK_QUEUE
			? queue_label(trace, track)
			: cw_strdup(track->kind == CW_TRACK_RANGES && !*track->name ? "Ranges"
	                                                                            : track->name);

	if (!lane)
		return label;

	char *numbered = cw_format("%s (%u)", label, lane + 1);

	free(label);
	return numbered;
}

char *cw_group_label(const struct cw_profile *profile, const struct cw_group *group)
{
	const struct cw_trace *trace = profile->selection->trace;

	if (profile->grouping == CW_BY_RANK)
		return group->key ? cw_format("Rank %u", group->key - 1) : cw_strdup("No rank");
	if (profile->grouping == CW_BY_PROCESS)
		return cw_format("Process %d: %s", trace->processes.items[group->key].pid,
		                 trace->processes.items[group->key].command);

	const struct cw_track *track = &trace->tracks.items[group->key];
	int pid = trace->processes.items[track->process].pid;
	char *name = cw_track_label(trace, group->key, 0);
	char *label = track->kind == CW_TRACK_THREAD
	                      ? cw_format("Thread %u (%s) of process %d", track->number, name, pid)
	                      : cw_format("%s of process %d", name, pid);

	free(name);
	return label;
}

char *cw_share_label(const struct cw_trace *trace, const struct cw_share *share)
{
	const char *span = trace->names.items[share->name].text;
	const char *function = trace->functions.items[share->function].name;

	if (share->name && share->function)
		return cw_format("%s: %s", span, function);
	return cw_strdup(share->name ? span : share->function ? function : CW_HOST_LABEL);
}

const char *cw_function_module(const struct cw_trace *trace, uint32_t function)
{
	return cw_text_basename(trace->modules.items[trace->functions.items[function].module].path);
}

const char *cw_point_kind_name(enum cw_point_kind kind)
{
	static const char *const names[CW_NR_POINT_KINDS] = { "progress", "latency-begin",
		                                              "latency-end", "mark", "note" };

	return names[kind];
}

const char *cw_sample_source_name(uint32_t sources)
{
	static const char *const names[] = { "none", "perf", "timer", "perf+timer" };

	return names[sources % CW_COUNT(names)];
}

uint64_t cw_real_sample_rate(const struct cw_sampling *sampling)
{
	cw_u128 sampled_ns = (cw_u128)sampling->signal_periods * sampling->period_ns;

	return sampled_ns
	               ? (uint64_t)(((cw_u128)sampling->nr_signals * CW_NS_PER_S + sampled_ns / 2) /
	                            sampled_ns)
	               : 0;
}

uint64_t cw_flow_id(const struct cw_trace *trace, const struct cw_span *span)
{
	uint64_t process = trace->tracks.items[span->track].process;

	/* Within what a double holds, for JSON's readers. */
	return span->correlation ? (cw_hash_u64(cw_hash_u64(process) ^ span->correlation) >> 12) + 1
	                         : 0;
}
