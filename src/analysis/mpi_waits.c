#include "analysis/mpi_waits.h"

#include "analysis/mpi_delays.h"

/* Shorter waits are blamed on the rank that was waited for, which bounds the leader's work. */
#define MIN_TRACED_NS 20000u
#define MAX_TRACED_WAITS (1u << 22)

struct finder {
	struct cw_mpi_visitor visitor;
	const struct cw_trace *trace;
	cw_buf *parcels;
	cw_mpi_delay_rows delays;
};

struct sum {
	struct cw_mpi_place place;
	uint64_t count, ns;
};

struct sums {
	struct cw_intern ids; /* of places */
	CW_VEC(struct sum) list;
};

static void add_need(struct cw_mpi_visitor *visitor, const struct cw_mpi_event *waiter,
                     const struct cw_mpi_event *cause, enum cw_mpi_wait_kind kind)
{
	struct finder *finder = (struct finder *)visitor;
	const struct cw_trace *trace = finder->trace;
	struct cw_mpi_delay delay = { waiter->start_ns, CW_MIN(cause->start_ns, waiter->end_ns),
		                      waiter->end_ns, .track = waiter->track,
		                      .place = { kind, waiter->name, waiter->parent, 0,
		                                 cw_mpi_process_of(trace, waiter),
		                                 cw_mpi_process_of(trace, cause) } };
	uint32_t file = trace->processes.items[delay.place.process].clock;

	if (delay.until_ns <= delay.start_ns)
		return;
	if (trace->team)
		cw_buf_append(&finder->parcels[cw_team_reader_of(trace->team, file)], &delay,
		              sizeof(delay));
	else
		cw_rows_push(&finder->delays, delay);
}

/* Who starts last is the launcher's doing. */
static bool skip_start(struct cw_mpi_visitor *visitor, const struct cw_mpi_member *members,
                       size_t count)
{
	const struct cw_mpi_event *first = members->arrival;

	return first->is_edge &&
	       strstr(((struct finder *)visitor)->trace->names.items[first->name].text, "Init");
}

static void take_delays(void *context, const cw_buf *parcel)
{
	const struct cw_mpi_delay *delays = (const void *)parcel->items;

	for (size_t i = 0; i < parcel->count / sizeof(*delays); i++)
		cw_rows_push(&((struct finder *)context)->delays, delays[i]);
}

/* By call, and then the longest first. */
static int compare_delays(const void *left, const void *right)
{
	const struct cw_mpi_delay *a = left, *b = right;

	if (a->track != b->track)
		return CW_ORDER(a->track, b->track);
	if (a->start_ns != b->start_ns)
		return CW_ORDER(a->start_ns, b->start_ns);
	if (a->until_ns != b->until_ns)
		return CW_ORDER(b->until_ns, a->until_ns);
	return CW_ORDER(cw_map_key(a->place.kind, a->place.cause),
	                cw_map_key(b->place.kind, b->place.cause));
}

/* A call that needed several others waited for the last. If that was late to send too, it says so.
 */
static void keep_longest(cw_mpi_delay_rows *delays)
{
	size_t kept = 0;

	cw_vec_sort(delays, compare_delays);
	cw_vec_each(delay, delays) {
		struct cw_mpi_delay *last = &delays->items[kept ? kept - 1 : 0];

		if (!kept || delay->track != last->track || delay->start_ns != last->start_ns)
			delays->items[kept++] = *delay;
		else if (last->place.kind == CW_LATE_RECEIVER &&
		         delay->place.kind == CW_LATE_SENDER &&
		         delay->place.cause == last->place.cause)
			last->place.kind = CW_LATE_SENDER;
	}
	delays->count = kept;
}

static void add_to_sums(void *context, const struct cw_mpi_place *place, uint64_t count,
                        uint64_t ns)
{
	struct sums *sums = context;
	uint32_t id = cw_intern_bytes(&sums->ids, place, sizeof(*place), NULL);
	struct sum *sum = cw_vec_at(&sums->list, id - 1);

	*sum = (struct sum){ *place, sum->count + count, sum->ns + ns };
}

static void encode_sums(void *context, cw_buf *out)
{
	const struct sums *sums = context;

	cw_buf_append(out, sums->list.items, sums->list.count * sizeof(struct sum));
}

static void merge_sums(void *sums, struct cw_cursor *in)
{
	for (const struct sum *sum = (const void *)in->at; sum < (const struct sum *)in->end; sum++)
		add_to_sums(sums, &sum->place, sum->count, sum->ns);
}

static void sum_up(struct sums *sums, const cw_mpi_delay_rows *delays, const struct cw_trace *trace)
{
	uint64_t long_ns =
		CW_MAX(MIN_TRACED_NS, trace->wall_ns / MAX_TRACED_WAITS * trace->processes.count);
	cw_buf long_ones = { 0 };

	cw_vec_each(delay, delays)
		if (delay->until_ns - delay->start_ns >= long_ns)
			cw_buf_append(&long_ones, delay, sizeof(*delay));
		else
			add_to_sums(sums, &delay->place, 1, delay->until_ns - delay->start_ns);
	cw_team_reduce(trace->team, sums, encode_sums, merge_sums);
	cw_team_gather(trace->team, &long_ones);
	if (cw_team_leads(trace->team))
		cw_mpi_trace_back((struct cw_mpi_delay *)long_ones.items,
		                  long_ones.count / sizeof(struct cw_mpi_delay), add_to_sums, sums);
	cw_vec_free(&long_ones);
}

/* Each file has stacks of its own, so they are compared by their functions and the last line. */
static struct cw_mpi_wait_total *total_at(struct cw_mpi_waits *waits, struct cw_intern *ids,
                                          const struct cw_trace *trace,
                                          const struct cw_mpi_place *place)
{
	cw_u32_vec key = { 0 };
	bool is_new;

	cw_stack_frames(trace, place->stack, &key);

	uint32_t line = key.count ? trace->frames.items[*cw_vec_last(&key)].line : 0;
	const uint32_t rest[] = { line, place->kind, place->name, place->region };

	cw_vec_each(frame, &key)
		*frame = trace->frames.items[*frame].function;
	for (size_t i = 0; i < CW_COUNT(rest); i++)
		cw_vec_push(&key, rest[i]);

	uint32_t id = cw_intern_bytes(ids, key.items, key.count * sizeof(uint32_t), &is_new);

	if (is_new)
		cw_vec_push(&waits->totals,
		            (struct cw_mpi_wait_total){ place->kind, place->name, place->region,
		                                        place->stack });
	cw_vec_free(&key);
	return &waits->totals.items[id - 1];
}

static int compare_sums(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct cw_mpi_place));
}

static int compare_causes(const void *left, const void *right)
{
	const struct cw_rank_time *a = left, *b = right;

	return a->ns != b->ns ? CW_ORDER(b->ns, a->ns) : CW_ORDER(a->rank, b->rank);
}

static int compare_totals(const void *left, const void *right)
{
	const struct cw_mpi_wait_total *a = left, *b = right;

	return a->lost_ns != b->lost_ns ? CW_ORDER(b->lost_ns, a->lost_ns)
	                                : memcmp(a, b, offsetof(struct cw_mpi_wait_total, count));
}

static void list_totals(struct cw_mpi_waits *waits, struct sums *sums,
                        const struct cw_selection *selection)
{
	const struct cw_process *processes = selection->trace->processes.items;
	struct cw_map causes = { 0 }; /* by total and rank */
	struct cw_intern ids = { 0 };
	const struct cw_map_slot *slot;

	cw_vec_sort(&sums->list, compare_sums);
	cw_vec_each(sum, &sums->list) {
		if (!cw_selection_has_process(selection, sum->place.process))
			continue;

		struct cw_mpi_wait_total *total =
			total_at(waits, &ids, selection->trace, &sum->place);
		uint32_t cause = (uint32_t)processes[sum->place.cause].rank;

		total->count += sum->count;
		total->lost_ns += sum->ns;
		waits->lost_ns += sum->ns;
		if (!sum->ns)
			continue;
		cw_map_add(&causes, cw_map_key((uint32_t)(total - waits->totals.items), cause),
		           sum->ns);
		cw_map_add(&waits->caused_ns, cause, sum->ns);
		cw_map_add(&waits->waited_ns, (uint32_t)processes[sum->place.process].rank,
		           sum->ns);
	}
	for (size_t position = 0; waits->totals.count && (slot = cw_map_next(&causes, &position));)
		cw_vec_push(&waits->totals.items[slot->key >> 32].causes,
		            (struct cw_rank_time){ (int32_t)(uint32_t)slot->key, slot->value });
	cw_vec_each(total, &waits->totals)
		cw_vec_sort(&total->causes, compare_causes);
	cw_vec_sort(&waits->totals, compare_totals);
	cw_map_free(&causes);
	cw_intern_free(&ids);
}

static void count_messages(struct cw_mpi_waits *waits, const struct cw_mpi_visitor *visitor,
                           struct cw_team *team)
{
	const uint64_t own[] = { visitor->nr_messages, visitor->nr_unmatched };
	cw_buf all = { 0 };

	cw_buf_append(&all, own, sizeof(own));
	cw_team_gather(team, &all);
	for (size_t at = 0; at < all.count; at += sizeof(own)) {
		waits->nr_messages += ((const uint64_t *)(all.items + at))[0];
		waits->nr_unmatched += ((const uint64_t *)(all.items + at))[1];
	}
	cw_vec_free(&all);
}

int cw_mpi_waits_compute(struct cw_mpi_waits *waits, const struct cw_selection *selection,
                         struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	struct cw_selection everyone = cw_selection_shared(selection);
	struct finder finder = { { .collective = skip_start, .need = add_need },
		                 trace,
		                 cw_alloc(cw_team_size(trace->team), sizeof(cw_buf)) };
	struct sums sums = { 0 };

	/* The ranks that were chosen may have waited for any. */
	everyone.ranks = &(cw_interval_vec){ 0 };
	*waits = (struct cw_mpi_waits){ 0 };

	int result = cw_mpi_match(&everyone, &finder.visitor, error);

	cw_team_deal(trace->team, finder.parcels, take_delays, &finder);
	keep_longest(&finder.delays);
	cw_mpi_find_callers(&finder.delays, &everyone);
	sum_up(&sums, &finder.delays, trace);
	count_messages(waits, &finder.visitor, trace->team);
	if (cw_team_leads(trace->team))
		list_totals(waits, &sums, selection);
	cw_intern_free(&sums.ids);
	cw_vec_free(&sums.list);
	cw_rows_free(&finder.delays);
	free(finder.parcels);
	return result;
}

void cw_mpi_waits_free(struct cw_mpi_waits *waits)
{
	cw_vec_each(total, &waits->totals)
		cw_vec_free(&total->causes);
	cw_vec_free(&waits->totals);
	cw_map_free(&waits->waited_ns);
	cw_map_free(&waits->caused_ns);
}
