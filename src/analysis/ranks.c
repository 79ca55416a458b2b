#include "analysis/ranks.h"

struct counter {
	struct cw_sink sink;
	const struct cw_trace *trace;
	struct cw_map span_ns, function_ns; /* by id and rank */
};

static void add_time(const struct counter *counter, struct cw_map *map, uint32_t id, uint32_t track,
                     uint64_t ns)
{
	int32_t rank =
		counter->trace->processes.items[counter->trace->tracks.items[track].process].rank;

	if (rank >= 0 && ns)
		cw_map_add(map, cw_map_key(id, (uint32_t)rank), ns);
}

static void add_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct counter *counter = (struct counter *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++)
		add_time(counter, &counter->span_ns, span->name, span->track,
		         span->end_ns - span->start_ns);
}

static void add_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct counter *counter = (struct counter *)sink;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++)
		add_time(counter, &counter->function_ns,
		         cw_stack_function_id(counter->trace, sample->stack), sample->track,
		         sample->weight * counter->trace->sampling.period_ns);
}

static int compare_numbers(const void *left, const void *right)
{
	return CW_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

cw_u32_vec cw_ranks_list(const struct cw_selection *selection)
{
	cw_u32_vec ranks = { 0 };
	size_t kept = 0;

	for (uint32_t id = 1; id < selection->trace->processes.count; id++)
		if (selection->trace->processes.items[id].rank >= 0 &&
		    cw_selection_has_process(selection, id))
			cw_vec_push(&ranks, (uint32_t)selection->trace->processes.items[id].rank);
	cw_vec_sort(&ranks, compare_numbers);
	cw_vec_each(rank, &ranks)
		if (!kept || *rank != ranks.items[kept - 1])
			ranks.items[kept++] = *rank;
	ranks.count = kept;
	return ranks;
}

static int compare_spreads(const void *left, const void *right)
{
	const struct cw_spread *a = left, *b = right;

	return a->max_ns != b->max_ns ? CW_ORDER(b->max_ns, a->max_ns) : CW_ORDER(a->id, b->id);
}

static cw_spread_vec list_spreads(const struct cw_map *times, const cw_u32_vec *ranks)
{
	cw_spread_vec by_id = { 0 }, spreads = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(times, &position));) {
		struct cw_spread *spread = cw_vec_at(&by_id, slot->key >> 32);
		int32_t rank = (int32_t)(uint32_t)slot->key;

		spread->id = (uint32_t)(slot->key >> 32);
		spread->total_ns += slot->value;
		if (slot->value > spread->max_ns ||
		    (slot->value == spread->max_ns && rank < spread->max_rank)) {
			spread->max_ns = slot->value;
			spread->max_rank = rank;
		}
	}
	cw_vec_each(spread, &by_id) {
		spread->min_ns = UINT64_MAX;
		for (size_t i = 0; spread->total_ns && spread->min_ns && i < ranks->count; i++) {
			uint64_t ns = cw_map_get(times, cw_map_key(spread->id, ranks->items[i]));

			spread->min_rank =
				ns < spread->min_ns ? (int32_t)ranks->items[i] : spread->min_rank;
			spread->min_ns = CW_MIN(spread->min_ns, ns);
		}
		if (spread->total_ns)
			cw_vec_push(&spreads, *spread);
	}
	cw_vec_sort(&spreads, compare_spreads);
	cw_vec_free(&by_id);
	return spreads;
}

static void merge_map(struct cw_map *into, struct cw_map *from)
{
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(from, &position));)
		cw_map_add(into, slot->key, slot->value);
	cw_map_free(from);
}

static struct counter count_times(const struct cw_selection *selection)
{
	struct cw_selection shared = cw_selection_shared(selection);
	size_t nr_threads = cw_trace_parallelism(selection->trace);
	struct counter *counters = cw_alloc(nr_threads, sizeof(*counters));
	struct cw_sink **sinks = cw_alloc(nr_threads, sizeof(struct cw_sink *));

	for (size_t i = 0; i < nr_threads; i++) {
		counters[i] = (struct counter){ { add_spans, add_samples }, selection->trace };
		sinks[i] = &counters[i].sink;
	}
	cw_selection_read(&shared, sinks, nr_threads);

	struct counter all = counters[0];

	for (size_t i = 1; i < nr_threads; i++) {
		merge_map(&all.span_ns, &counters[i].span_ns);
		merge_map(&all.function_ns, &counters[i].function_ns);
	}
	cw_team_reduce_map(shared.parts.team, &all.span_ns);
	cw_team_reduce_map(shared.parts.team, &all.function_ns);
	free(sinks);
	free(counters);
	return all;
}

void cw_ranks_compute(struct cw_ranks *ranks, const struct cw_selection *selection)
{
	struct counter times = count_times(selection);
	const struct cw_map_slot *slot;

	*ranks = (struct cw_ranks){ cw_ranks_list(selection) };
	ranks->spans = list_spreads(&times.span_ns, &ranks->numbers);
	ranks->functions = list_spreads(&times.function_ns, &ranks->numbers);
	for (size_t position = 0; (slot = cw_map_next(&times.span_ns, &position));)
		if (selection->trace->names.items[slot->key >> 32].category == CW_CATEGORY_MPI)
			cw_map_add(&ranks->mpi_ns, (uint32_t)slot->key, slot->value);
	cw_map_free(&times.span_ns);
	cw_map_free(&times.function_ns);
}

void cw_ranks_free(struct cw_ranks *ranks)
{
	cw_vec_free(&ranks->numbers);
	cw_vec_free(&ranks->spans);
	cw_vec_free(&ranks->functions);
	cw_map_free(&ranks->mpi_ns);
}
