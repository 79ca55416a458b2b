#include "analysis/profile.h"

#include <math.h>

#include "analysis/profile_wire.h"

#define CACHE_SLOTS 256u

/* One reading thread's share of the totals. */
struct worker {
	struct cw_sink sink;
	struct cw_profile profile;
	struct cw_map groups_by_key;
	/* The span totals of the last track's group, by the low bits of the name. */
	uint32_t cached_track;
	struct cw_group *cached_group;
	struct cw_span_total *cache[CACHE_SLOTS];
	struct cw_span_total nothing; /* has name 0, and fills the empty slots */
};

static struct cw_group *group_with_key(struct worker *worker, uint32_t key)
{
	struct cw_group *group = cw_map_get_pointer(&worker->groups_by_key, key);

	if (!group) {
		group = cw_new(struct cw_group);
		group->key = key;
		cw_map_put(&worker->groups_by_key, key, (uintptr_t)group);
		cw_vec_push(&worker->profile.groups, group);
	}
	return group;
}

uint32_t cw_group_key(const struct cw_profile *profile, uint32_t track)
{
	const struct cw_trace *trace = profile->selection->trace;
	uint32_t process = trace->tracks.items[track].process;

	if (profile->grouping == CW_BY_RANK)
		return (uint32_t)trace->processes.items[process].rank + 1;
	return profile->grouping == CW_BY_THREAD ? profile->thread_tracks[track] : process;
}

static struct cw_group *group_of(struct worker *worker, uint32_t track)
{
	if (!worker->profile.grouping)
		return &worker->profile.whole;
	return group_with_key(worker, cw_group_key(&worker->profile, track));
}

static struct cw_span_total *span_total(struct cw_group *group, uint32_t name)
{
	struct cw_span_total *total = cw_map_get_pointer(&group->spans_by_name, name);

	if (!total) {
		total = cw_new(struct cw_span_total);
		total->name = name;
		cw_map_put(&group->spans_by_name, name, (uintptr_t)total);
		cw_vec_push(&group->spans, total);
	}
	return total;
}

static struct cw_point_total *point_total(struct cw_group *group, uint32_t name)
{
	struct cw_point_total *total = cw_map_get_pointer(&group->points_by_name, name);

	if (!total) {
		total = cw_new(struct cw_point_total);
		*total = (struct cw_point_total){ .name = name, .first_ns = UINT64_MAX };
		cw_map_put(&group->points_by_name, name, (uintptr_t)total);
		cw_vec_push(&group->points, total);
	}
	return total;
}

static CW_COLD void switch_track(struct worker *worker, uint32_t track)
{
	struct cw_group *group = group_of(worker, track);

	for (size_t i = 0; group != worker->cached_group && i < CACHE_SLOTS; i++)
		worker->cache[i] = &worker->nothing;
	worker->cached_track = track;
	worker->cached_group = group;
}

CW_INLINE struct cw_span_total *cached_total(struct worker *worker, uint32_t name)
{
	struct cw_span_total **slot = &worker->cache[name % CACHE_SLOTS];

	if (cw_unlikely((*slot)->name != name))
		*slot = span_total(worker->cached_group, name);
	return *slot;
}

/* Call before the durations are added. Of equally long ones, the order of reading must not choose.
 */
static void add_detail(struct cw_span_total *total, uint64_t bytes, uint32_t shape, uint64_t ns)
{
	total->bytes += bytes;
	if (ns > total->durations.max || (ns == total->durations.max && shape > total->shape))
		total->shape = shape;
}

static void add_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct worker *worker = (struct worker *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		uint64_t duration_ns = span->end_ns - span->start_ns;

		if (cw_unlikely(span->track != worker->cached_track))
			switch_track(worker, span->track);

		struct cw_span_total *total = cached_total(worker, span->name);

		if (cw_unlikely(span->bytes || span->shape))
			add_detail(total, span->bytes, span->shape, duration_ns);
		cw_distribution_add(&total->durations, duration_ns);
		if (span->parent)
			cached_total(worker, span->parent)->children_ns += duration_ns;
	}
}

static void add_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct cw_group *group = group_of((struct worker *)sink, samples[i].track);

		group->nr_samples += samples[i].weight;
		cw_map_add(&group->stack_weights, samples[i].stack, samples[i].weight);
	}
}

static void add_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct cw_point_total *total = point_total(
			group_of((struct worker *)sink, points[i].track), points[i].name);

		total->counts[points[i].kind]++;
		total->time_sums[points[i].kind] += points[i].ns;
		total->first_ns = CW_MIN(total->first_ns, points[i].ns);
		total->last_ns = CW_MAX(total->last_ns, points[i].ns);
	}
}

static void merge_counter(struct cw_profile *profile, const struct cw_counter_total *from)
{
	struct cw_counter_total *into = cw_vec_at(&profile->counters, from->track);

	if (!into->count) {
		*into = *from;
		return;
	}
	into->count += from->count;
	into->min = fmin(into->min, from->min);
	into->max = fmax(into->max, from->max);
	if (from->last_ns >= into->last_ns) {
		into->last_ns = from->last_ns;
		into->last = from->last;
	}
}

static void add_counters(struct cw_sink *sink, struct cw_counter_value *values, size_t count)
{
	for (const struct cw_counter_value *at = values; at < values + count; at++)
		merge_counter(&((struct worker *)sink)->profile,
		              &(struct cw_counter_total){ at->track, 1, at->ns, at->value,
		                                          at->value, at->value });
}

static void merge_group(struct cw_group *into, const struct cw_group *from)
{
	const struct cw_map_slot *slot;

	into->nr_samples += from->nr_samples;
	for (size_t position = 0; (slot = cw_map_next(&from->stack_weights, &position));)
		cw_map_add(&into->stack_weights, slot->key, slot->value);
	cw_vec_each(span, &from->spans) {
		struct cw_span_total *total = span_total(into, (*span)->name);

		total->children_ns += (*span)->children_ns;
		add_detail(total, (*span)->bytes, (*span)->shape, (*span)->durations.max);
		cw_distribution_merge(&total->durations, &(*span)->durations);
	}
	cw_vec_each(point, &from->points) {
		struct cw_point_total *total = point_total(into, (*point)->name);

		total->first_ns = CW_MIN(total->first_ns, (*point)->first_ns);
		total->last_ns = CW_MAX(total->last_ns, (*point)->last_ns);
		for (size_t kind = 0; kind < CW_NR_POINT_KINDS; kind++) {
			total->counts[kind] += (*point)->counts[kind];
			total->time_sums[kind] += (*point)->time_sums[kind];
		}
	}
}

static void merge_worker(struct worker *into, struct worker *from)
{
	merge_group(&into->profile.whole, &from->profile.whole);
	cw_vec_each(group, &from->profile.groups)
		merge_group(group_with_key(into, (*group)->key), *group);
	cw_vec_each(counter, &from->profile.counters)
		if (counter->count)
			merge_counter(&into->profile, counter);
	from->profile.thread_tracks = NULL;
	cw_profile_free(&from->profile);
	cw_map_free(&from->groups_by_key);
}

static void encode_worker(void *worker, cw_buf *out)
{
	cw_profile_encode(&((struct worker *)worker)->profile, out);
}

static void merge_encoded_worker(void *worker, struct cw_cursor *in)
{
	merge_worker(worker, &(struct worker){ .profile = cw_profile_decode(in) });
}

static int compare_spans(const void *left, const void *right)
{
	const struct cw_span_total *a = *(void *const *)left, *b = *(void *const *)right;

	return a->durations.total != b->durations.total
	               ? CW_ORDER(b->durations.total, a->durations.total)
	               : CW_ORDER(a->name, b->name);
}

static int compare_points(const void *left, const void *right)
{
	const struct cw_point_total *a = *(void *const *)left, *b = *(void *const *)right;

	return CW_ORDER(a->name, b->name);
}

static int compare_groups(const void *left, const void *right)
{
	const struct cw_group *a = *(void *const *)left, *b = *(void *const *)right;

	return a->nr_samples != b->nr_samples ? CW_ORDER(b->nr_samples, a->nr_samples)
	                                      : CW_ORDER(a->key, b->key);
}

static void finish_group(struct cw_group *group)
{
	size_t kept = 0;

	cw_map_settle_order(&group->stack_weights);
	/* A parent whose own end is missing has been met only through its children. */
	cw_vec_each(span, &group->spans) {
		if ((*span)->durations.count) {
			group->spans.items[kept++] = *span;
		} else {
			cw_map_remove(&group->spans_by_name, (*span)->name);
			free(*span);
		}
	}
	group->spans.count = kept;
	cw_vec_sort(&group->spans, compare_spans);
	cw_vec_sort(&group->points, compare_points);
}

/* A track of Python calls has its thread's number. */
static uint32_t *find_thread_tracks(const struct cw_trace *trace)
{
	const struct cw_track *tracks = trace->tracks.items;
	uint32_t *owners = cw_alloc(trace->tracks.count, sizeof(*owners));
	struct cw_map threads = { 0 };

	for (uint32_t id = 1; id < trace->tracks.count; id++)
		if (tracks[id].kind == CW_TRACK_THREAD)
			cw_map_put(&threads, cw_map_key(tracks[id].process, tracks[id].number), id);
	for (uint32_t id = 1; id < trace->tracks.count; id++) {
		uint64_t thread =
			cw_map_get(&threads, cw_map_key(tracks[id].process, tracks[id].number));

		owners[id] = thread && tracks[id].kind == CW_TRACK_RANGES && tracks[id].number
		                     ? (uint32_t)thread
		                     : id;
	}
	cw_map_free(&threads);
	return owners;
}

void cw_profile_compute(struct cw_profile *profile, const struct cw_selection *selection,
                        enum cw_grouping grouping)
{
	struct cw_selection shared = cw_selection_shared(selection);
	size_t nr_workers = cw_trace_parallelism(selection->trace);
	struct worker *workers = cw_alloc(nr_workers, sizeof(*workers));
	struct cw_sink **sinks = cw_alloc(nr_workers, sizeof(struct cw_sink *));
	uint32_t *thread_tracks = find_thread_tracks(selection->trace);

	for (size_t i = 0; i < nr_workers; i++) {
		workers[i].sink =
			(struct cw_sink){ add_spans, add_samples, add_counters, add_points };
		workers[i].profile = (struct cw_profile){ .selection = selection,
			                                  .grouping = grouping,
			                                  .thread_tracks = thread_tracks };
		sinks[i] = &workers[i].sink;
	}
	cw_selection_read(&shared, sinks, nr_workers);
	for (size_t i = 1; i < nr_workers; i++)
		merge_worker(&workers[0], &workers[i]);
	cw_team_reduce(shared.parts.team, workers, encode_worker, merge_encoded_worker);
	cw_trace_gather_losses(selection->trace);
	*profile = workers[0].profile;
	cw_vec_each(group, &profile->groups) {
		merge_group(&profile->whole, *group);
		finish_group(*group);
	}
	finish_group(&profile->whole);
	cw_vec_sort(&profile->groups, compare_groups);
	cw_map_free(&workers[0].groups_by_key);
	free(sinks);
	free(workers);
}

static void free_group(struct cw_group *group)
{
	cw_vec_each(span, &group->spans) {
		cw_distribution_free(&(*span)->durations);
		free(*span);
	}
	cw_vec_each(point, &group->points)
		free(*point);
	cw_vec_free(&group->spans);
	cw_vec_free(&group->points);
	cw_map_free(&group->stack_weights);
	cw_map_free(&group->spans_by_name);
	cw_map_free(&group->points_by_name);
}

void cw_profile_free(struct cw_profile *profile)
{
	cw_vec_each(group, &profile->groups) {
		free_group(*group);
		free(*group);
	}
	free_group(&profile->whole);
	cw_vec_free(&profile->groups);
	cw_vec_free(&profile->counters);
	free(profile->thread_tracks);
}

uint64_t cw_point_mean_latency_ns(const struct cw_point_total *point)
{
	uint64_t nr_begins = point->counts[CW_POINT_LATENCY_BEGIN],
		 nr_ends = point->counts[CW_POINT_LATENCY_END];
	cw_u128 begins = point->time_sums[CW_POINT_LATENCY_BEGIN] +
	                 (cw_u128)cw_excess(nr_ends, nr_begins) * point->first_ns;
	cw_u128 ends = point->time_sums[CW_POINT_LATENCY_END] +
	               (cw_u128)cw_excess(nr_begins, nr_ends) * point->last_ns;

	return nr_ends && ends > begins ? (uint64_t)((ends - begins) / CW_MAX(nr_begins, nr_ends))
	                                : 0;
}
