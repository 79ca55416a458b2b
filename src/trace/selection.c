#include "trace/selection.h"

#include <inttypes.h>

#include "base/sorter.h"
#include "base/text.h"

#define SORT_BUDGET_BYTES (32u << 20)

struct filter {
	struct cw_sink sink;
	const struct cw_selection *selection;
	struct cw_sink *next;
};

struct instance_finder {
	struct cw_sink sink;
	struct cw_selection *selection;
	bool *is_wanted; /* by name */
	struct cw_sorter *sorter;
	struct cw_interval wanted;
	cw_u64_vec nr_seen; /* by process */
	uint64_t most_seen;
};

struct instance {
	struct cw_interval time;
	uint64_t process;
};

size_t cw_parse_instances(const char *text, struct cw_interval *instances)
{
	const char *colon = strrchr(text, ':');
	char *end;

	*instances = (struct cw_interval){ 1, UINT64_MAX };
	if (!colon || colon[1] < '0' || colon[1] > '9')
		return strlen(text);

	struct cw_interval found = { .first = strtoull(colon + 1, &end, 10) };

	if (*end == '-' && end[1] >= '0' && end[1] <= '9')
		found.last = strtoull(end + 1, &end, 10);
	else
		found.last = *end == '-' && !*++end ? UINT64_MAX : found.first;
	if (*end)
		return strlen(text);
	*instances = found;
	return (size_t)(colon - text);
}

static bool covers(const cw_interval_vec *sorted, uint64_t value)
{
	size_t below = cw_vec_count_up_to(sorted, first, value);

	return below && value <= sorted->items[below - 1].last;
}

bool cw_selection_has_rank(const struct cw_selection *selection, int32_t rank)
{
	cw_vec_each(range, selection->ranks)
		if (rank >= 0 && (uint64_t)rank >= range->first && (uint64_t)rank <= range->last)
			return true;
	return !selection->ranks->count;
}

bool cw_selection_has_process(const struct cw_selection *selection, uint32_t process)
{
	return !process ||
	       cw_selection_has_rank(selection, selection->trace->processes.items[process].rank);
}

static bool has_track(const struct cw_selection *selection, uint32_t track)
{
	return cw_selection_has_process(selection, selection->trace->tracks.items[track].process);
}

static bool is_in_instance(const struct cw_selection *selection, uint64_t ns)
{
	return !selection->instances.count || covers(&selection->instances, ns);
}

static bool has_moment(const struct cw_selection *selection, uint32_t track, uint64_t ns)
{
	return ns >= selection->time.first && ns < selection->time.last &&
	       is_in_instance(selection, ns) && has_track(selection, track);
}

static void filter_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	const struct filter *filter = (struct filter *)sink;
	const struct cw_selection *selection = filter->selection;
	struct cw_interval time = selection->time;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		struct cw_span span = spans[i];

		if ((span.end_ns <= time.first && span.start_ns < time.first) ||
		    span.start_ns >= time.last || !is_in_instance(selection, span.start_ns) ||
		    !has_track(selection, span.track))
			continue;
		if (!is_in_instance(selection, span.parent_start_ns))
			span.parent = 0;
		span.start_ns = CW_MAX(span.start_ns, time.first);
		span.end_ns = CW_MIN(span.end_ns, time.last);
		spans[kept++] = span;
	}
	filter->next->spans(filter->next, spans, kept);
}

#define DEFINE_FILTER(kind, type)                                                          \
	static void filter_##kind(struct cw_sink *sink, struct type *events, size_t count) \
	{                                                                                  \
		const struct filter *filter = (struct filter *)sink;                       \
		size_t kept = 0;                                                           \
		for (size_t i = 0; i < count; i++)                                         \
			if (has_moment(filter->selection, events[i].track, events[i].ns))  \
				events[kept++] = events[i];                                \
		filter->next->kind(filter->next, events, kept);                            \
	}

DEFINE_FILTER(samples, cw_sample)
DEFINE_FILTER(counters, cw_counter_value)
DEFINE_FILTER(points, cw_point)
DEFINE_FILTER(waits, cw_wait)

void cw_selection_read(const struct cw_selection *selection, struct cw_sink *const *sinks,
                       size_t nr_sinks)
{
	struct filter *filters = cw_alloc(nr_sinks, sizeof(*filters));
	struct cw_sink **heads = cw_alloc(nr_sinks, sizeof(struct cw_sink *));

	for (size_t i = 0; i < nr_sinks; i++) {
		filters[i] = (struct filter){ { sinks[i]->spans ? filter_spans : NULL,
			                        sinks[i]->samples ? filter_samples : NULL,
			                        sinks[i]->counters ? filter_counters : NULL,
			                        sinks[i]->points ? filter_points : NULL,
			                        sinks[i]->waits ? filter_waits : NULL },
			                      selection,
			                      sinks[i] };
		filters[i].sink.wants_notes = sinks[i]->wants_notes;
		heads[i] = selection->is_partial ? &filters[i].sink : sinks[i];
	}
	cw_trace_read_parts(selection->trace, selection->parts, heads, nr_sinks);
	free(heads);
	free(filters);
}

static void gather_instances(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct instance_finder *finder = (struct instance_finder *)sink;
	const struct cw_track *tracks = finder->selection->trace->tracks.items;

	for (size_t i = 0; i < count; i++)
		if (finder->is_wanted[spans[i].name] &&
		    has_track(finder->selection, spans[i].track))
			cw_sorter_add(finder->sorter,
			              &(struct instance){ { spans[i].start_ns, spans[i].end_ns },
			                                  tracks[spans[i].track].process });
}

static int compare_instances(const void *left, const void *right)
{
	return CW_ORDER(((const struct instance *)left)->time.first,
	                ((const struct instance *)right)->time.first);
}

/* Each process counts its own, as --capture does. */
static void choose_instance(void *context, const void *row)
{
	struct instance_finder *finder = context;
	const struct instance *instance = row;
	cw_interval_vec *chosen = &finder->selection->instances;
	uint64_t number = ++*cw_vec_at(&finder->nr_seen, instance->process);
	/* What starts at the very end is the next thing, not a part of this one. */
	uint64_t last_ns = instance->time.last - (instance->time.last > instance->time.first);

	finder->most_seen = CW_MAX(finder->most_seen, number);
	if (number < finder->wanted.first || number > finder->wanted.last)
		return;
	if (chosen->count && instance->time.first <= cw_vec_last(chosen)->last)
		cw_vec_last(chosen)->last = CW_MAX(cw_vec_last(chosen)->last, last_ns);
	else
		cw_vec_push(chosen, (struct cw_interval){ instance->time.first, last_ns });
}

static bool mark_names(struct instance_finder *finder, const char *text, size_t length)
{
	const struct cw_trace *trace = finder->selection->trace;
	bool any = false;

	for (size_t id = 1; id < trace->names.count; id++) {
		const char *name = trace->names.items[id].text;

		any |= finder->is_wanted[id] = !strncmp(name, text, length) && !name[length];
	}
	return any;
}

static int find_instances(struct cw_selection *selection, const char *region,
                          struct cw_error *error)
{
	struct cw_trace *trace = selection->trace;
	struct instance_finder finder = {
		.sink.spans = gather_instances,
		.selection = selection,
		.is_wanted = cw_alloc(trace->names.count, sizeof(bool)),
		.sorter = cw_sorter_new(sizeof(struct instance), SORT_BUDGET_BYTES,
		                        compare_instances),
		.wanted = { 1, UINT64_MAX },
	};
	size_t length = strlen(region);

	/* A name may itself end like a range. */
	if (!mark_names(&finder, region, length))
		mark_names(&finder, region, length = cw_parse_instances(region, &finder.wanted));
	cw_trace_read(trace, &(struct cw_sink *){ &finder.sink }, 1);

	int result = cw_sorter_drain(finder.sorter, choose_instance, &finder, error);

	if (!result && (!finder.wanted.first || finder.wanted.first > finder.wanted.last))
		result = cw_fail(error,
		                 "--region %s: instances count from 1, and N may not be above M",
		                 region);
	else if (!result && !finder.most_seen)
		result = cw_fail(error, "%s has no region named \"%.*s\"", trace->path, (int)length,
		                 region);
	else if (!result && !selection->instances.count)
		result = cw_fail(error, "--region %s: %s has only %" PRIu64 " of that region",
		                 region, trace->path, finder.most_seen);
	cw_sorter_free(finder.sorter);
	cw_vec_free(&finder.nr_seen);
	free(finder.is_wanted);
	return result;
}

static uint64_t overlap_ns(struct cw_interval time, uint64_t start_ns, uint64_t end_ns)
{
	return cw_excess(CW_MIN(end_ns, time.last), CW_MAX(start_ns, time.first));
}

int cw_selection_make(struct cw_selection *selection, struct cw_trace *trace,
                      const struct cw_selection_request *request, struct cw_error *error)
{
	bool has_any_process = !request->ranks.count;

	*selection = (struct cw_selection){
		.trace = trace,
		.time = { CW_MAX(request->from_ns, trace->kept_from_ns),
		          request->to_ns ? request->to_ns : UINT64_MAX },
		.ranks = &request->ranks,
		.is_partial = request->from_ns || request->to_ns || request->region ||
		              request->ranks.count || trace->kept_from_ns,
	};
	if (selection->time.last <= trace->kept_from_ns)
		return cw_fail(error, "--to is too early: %s holds only what came after %s",
		               trace->path, cw_text_duration(trace->kept_from_ns).text);
	if (selection->time.first >= selection->time.last)
		return cw_fail(error, "--from must be before --to");
	if (request->from_ns > trace->wall_ns)
		return cw_fail(error, "--from is past the end of %s, which lasts %s", trace->path,
		               cw_text_duration(trace->wall_ns).text);
	for (uint32_t id = 1; id < trace->processes.count; id++)
		has_any_process |= cw_selection_has_process(selection, id);
	if (!has_any_process)
		return cw_fail(error, "%s has no process with a rank that --rank names",
		               trace->path);

	int result = request->region ? find_instances(selection, request->region, error) : 0;

	if (!request->region)
		selection->wall_ns = overlap_ns(selection->time, 0, trace->wall_ns);
	cw_vec_each(instance, &selection->instances)
		selection->wall_ns +=
			overlap_ns(selection->time, instance->first, instance->last + 1);
	return result;
}

void cw_selection_free(struct cw_selection *selection)
{
	cw_vec_free(&selection->instances);
}
