/* A container's limit on CPU time, which stops every thread until the next period. */
#include "analysis/findings_rules.h"

struct reader {
	struct cw_sink sink;
	const struct cw_selection *selection;
	CW_VEC(struct cw_counter_value) values;
	double limit;
};

static void add_values(struct cw_sink *sink, struct cw_counter_value *values, size_t count)
{
	struct reader *reader = (struct reader *)sink;

	for (const struct cw_counter_value *value = values; value < values + count; value++) {
		const struct cw_track *track =
			&reader->selection->trace->tracks.items[value->track];

		if (!*track->unit || !cw_selection_has_process(reader->selection, track->process))
			continue;
		if (!strcmp(track->name, CW_THROTTLED_COUNTER))
			cw_vec_push(&reader->values, *value);
		else if (!strcmp(track->name, CW_CPU_LIMIT_COUNTER))
			reader->limit = value->value / 100;
	}
}

static int compare_values(const void *left, const void *right)
{
	const struct cw_counter_value *a = left, *b = right;

	return a->track != b->track ? CW_ORDER(a->track, b->track) : CW_ORDER(a->ns, b->ns);
}

static uint64_t selected_ns(const struct cw_selection *selection, uint64_t from_ns, uint64_t to_ns)
{
	const cw_interval_vec *instances = &selection->instances;
	uint64_t ns = 0;

	from_ns = CW_MAX(from_ns, selection->time.first);
	to_ns = CW_MIN(to_ns, selection->time.last);
	if (!instances->count)
		return cw_excess(to_ns, from_ns);
	for (size_t i = cw_vec_count_up_to(instances, last, from_ns);
	     i < instances->count && instances->items[i].first < to_ns; i++)
		ns += cw_excess(CW_MIN(to_ns, instances->items[i].last),
		                CW_MAX(from_ns, instances->items[i].first));
	return ns;
}

static bool was_throttled(const struct cw_trace *trace)
{
	cw_vec_each(track, &trace->tracks)
		if (track->kind == CW_TRACK_COUNTER && !strcmp(track->name, CW_THROTTLED_COUNTER))
			return true;
	return false;
}

/* A value holds until the next, so those from before the selection count too. */
static uint64_t read_stopped_ns(struct reader *reader)
{
	double stopped_ns = 0;

	cw_trace_read(reader->selection->trace, &(struct cw_sink *){ &reader->sink }, 1);
	cw_vec_sort(&reader->values, compare_values);
	cw_vec_each(value, &reader->values) {
		bool is_last =
			value == cw_vec_last(&reader->values) || value[1].track != value->track;
		uint64_t end_ns = is_last ? reader->selection->trace->wall_ns : value[1].ns;

		if (value->value > 0 && value->value <= 100)
			stopped_ns += value->value / 100 *
			              (double)selected_ns(reader->selection, value->ns, end_ns);
	}
	cw_vec_free(&reader->values);
	return (uint64_t)stopped_ns;
}

void cw_find_throttling(struct cw_inquiry *inquiry)
{
	struct reader reader = { { .counters = add_values }, inquiry->selection };
	uint64_t wall_ns = inquiry->selection->wall_ns;

	if (!was_throttled(inquiry->trace))
		return;

	uint64_t stopped_ns = CW_MIN(read_stopped_ns(&reader) / inquiry->nr_ranks, wall_ns);
	/* Others in the container may have used its share up while this program slept anyway. */
	uint64_t ns =
		CW_MIN(stopped_ns,
	               cw_excess(wall_ns, inquiry->threads.sleeps[CW_SLEEP_FOR_OTHER].elapsed_ns));
	struct cw_finding *finding = cw_add_host_finding(inquiry, "cpu-throttling", ns, wall_ns);

	if (!finding)
		return;
	finding->title = cw_strdup("The container's CPU limit throttles the program");
	finding->evidence =
		cw_format("Its cgroup may use %.3g %s. Each time that share was used up, the "
	                  "kernel stopped all "
	                  "its threads: %s in all, %.0f%% of the time.",
	                  reader.limit, reader.limit == 1 ? "core" : "cores",
	                  cw_text_duration(stopped_ns).text, cw_share(stopped_ns, wall_ns));
	finding->advice =
		cw_strdup("Raise the limit: docker run --cpus, resources.limits.cpu in Kubernetes, "
	                  "or CPUQuota "
	                  "in systemd. If it must stay, start no more threads than it has cores "
	                  "(OMP_NUM_THREADS, a pool's size).");
}
