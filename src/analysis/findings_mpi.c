/* Ranks that wait for other ranks. */
#include "analysis/findings_rules.h"

/* The run without MPI's own start and end, which can be most of a short one. */
static uint64_t working_ns(const struct cw_inquiry *inquiry)
{
	uint64_t ns = 0;

	cw_vec_each(span, &inquiry->profile->whole.spans) {
		const char *name = inquiry->trace->names.items[(*span)->name].text;

		if (cw_text_starts_with(name, "MPI_Init") || !strcmp(name, "MPI_Finalize"))
			ns += (*span)->durations.total / inquiry->nr_ranks;
	}
	return cw_excess(inquiry->selection->wall_ns, ns);
}

/* The work of which that rank has most beyond the mean; or NULL. Negative stands for any rank. */
static const struct cw_spread *most_uneven(const struct cw_inquiry *inquiry,
                                           const cw_spread_vec *spreads,
                                           const struct cw_map *wanted, int32_t rank,
                                           uint64_t least_ns)
{
	const struct cw_spread *most = NULL;

	cw_vec_each(spread, spreads) {
		uint64_t excess_ns = spread->max_ns - spread->total_ns / inquiry->nr_ranks;

		if (excess_ns > least_ns && (rank < 0 || spread->max_rank == rank) &&
		    cw_map_get(wanted, spread->id)) {
			most = spread;
			least_ns = excess_ns;
		}
	}
	return most;
}

static char *describe_spread(const struct cw_inquiry *inquiry, const struct cw_spread *spread,
                             const char *name)
{
	return cw_format(" Rank %d spends %s in %s, and the others %s on average.",
	                 spread->max_rank, cw_text_duration(spread->max_ns).text,
	                 cw_brief(name).text,
	                 cw_text_duration((spread->total_ns - spread->max_ns) /
	                                  CW_MAX(inquiry->nr_ranks - 1, 1))
	                         .text);
}

/* Puts the finding at the uneven work, if that shows. Returns a new sentence about it, or "". */
static char *place_at_cause(struct cw_inquiry *inquiry, struct cw_finding *finding, int32_t rank)
{
	const struct cw_trace *trace = inquiry->trace;
	const struct cw_ranks *ranks = inquiry->known.ranks;
	struct cw_map functions = { 0 }, regions = { 0 }, stacks = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&inquiry->threads.work, &position));)
		cw_map_put(&functions, cw_stack_function_id(trace, (uint32_t)slot->key), 1);
	cw_vec_each(spread, &ranks->spans)
		if (trace->names.items[spread->id].category <= CW_CATEGORY_PYTHON)
			cw_map_put(&regions, spread->id, 1);

	uint64_t least_ns = finding->at_stake_ns / 20;
	const struct cw_spread *function =
		most_uneven(inquiry, &ranks->functions, &functions, rank, least_ns);
	const struct cw_spread *region =
		most_uneven(inquiry, &ranks->spans, &regions, rank, least_ns);

	if (function && trace->functions.items[function->id].marker)
		function = NULL;
	for (size_t position = 0;
	     function && (slot = cw_map_next(&inquiry->threads.work, &position));)
		if (cw_stack_function_id(trace, (uint32_t)slot->key) == function->id)
			cw_map_add(&stacks, slot->key, slot->value);
	cw_place_at_stacks(inquiry, finding, &stacks);
	cw_map_free(&functions);
	cw_map_free(&regions);
	cw_map_free(&stacks);
	if (function)
		return describe_spread(inquiry, function,
		                       trace->functions.items[function->id].name);
	return region ? describe_spread(inquiry, region, trace->names.items[region->id].text)
	              : cw_strdup("");
}

/* What even shares would save: the rank that waits least has most to do. */
static uint64_t imbalance_ns(const struct cw_inquiry *inquiry)
{
	const struct cw_mpi_waits *waits = inquiry->known.mpi_waits;
	uint64_t least_ns = UINT64_MAX;

	cw_vec_each(rank, &inquiry->known.ranks->numbers)
		least_ns = CW_MIN(least_ns, cw_map_get(&waits->waited_ns, *rank));
	return cw_excess(waits->lost_ns / inquiry->nr_ranks, least_ns);
}

/* Of two that are slow, the one that comes last gets all the blame, but the other hardly waits. */
static size_t count_slow_ranks(const struct cw_inquiry *inquiry)
{
	const struct cw_mpi_waits *waits = inquiry->known.mpi_waits;
	size_t count = 0;

	cw_vec_each(rank, &inquiry->known.ranks->numbers)
		count += 2 * cw_map_get(&waits->waited_ns, *rank) <
		         waits->lost_ns / inquiry->nr_ranks;
	return count;
}

void cw_find_in_mpi(struct cw_inquiry *inquiry)
{
	const struct cw_mpi_waits *waits = inquiry->known.mpi_waits;
	struct cw_map_slot worst = cw_heaviest_entry(&waits->caused_ns);
	uint64_t ns = waits->lost_ns / inquiry->nr_ranks, whole_ns = working_ns(inquiry);
	bool is_uneven = cw_matters(inquiry, imbalance_ns(inquiry), whole_ns) &&
	                 3 * imbalance_ns(inquiry) > ns;
	/* With --rank, the cause may be none of those that are looked at. */
	bool is_one = 4 * worst.value >= 3 * waits->lost_ns && count_slow_ranks(inquiry) <= 1 &&
	              (is_uneven || inquiry->selection->ranks->count);
	const char *rule = is_one ? "straggling-rank" : is_uneven ? "mpi-imbalance" : "mpi-waits";
	/* Some waiting comes from the machine's noise, so it takes more if nobody stands out. */
	struct cw_finding *finding =
		waits->totals.count && (is_one || is_uneven || 4 * ns > whole_ns)
			? cw_add_host_finding(inquiry, rule, ns, whole_ns)
			: NULL;

	if (!finding)
		return;

	const struct cw_mpi_wait_total *top = waits->totals.items;

	cw_place_at_span(inquiry, finding, top->region);
	cw_place_at_frame(inquiry, finding, cw_own_frame(&inquiry->callers, top->stack));

	char *cause = is_uneven ? place_at_cause(inquiry, finding, is_one ? (int32_t)worst.key : -1)
	                        : cw_strdup("");

	finding->evidence = cw_format(
		"The ranks waited %s each on average, most of it in %s. Rank %d kept them waiting "
		"for %.0f%% of that.%s",
		cw_text_duration(ns).text, cw_brief_span(inquiry, top->name).text, (int)worst.key,
		cw_share(worst.value, waits->lost_ns), cause);
	free(cause);
	if (is_one) {
		finding->title = cw_format("MPI imbalance: rank %d is a straggler, and the others "
		                           "wait for it",
		                           (int)worst.key);
		finding->advice = cw_format(
			"Give rank %d less of the work, or move what only it does, such as output, "
			"out of the loop. If its work is the same as the others', check its node: "
			"other jobs, or two ranks on one core.",
			(int)worst.key);
	} else if (is_uneven) {
		finding->title =
			cw_strdup("MPI imbalance: some ranks have more work, and the rest wait");
		finding->advice =
			cw_strdup("Divide the work by its cost rather than by its size, or "
		                  "deal it out in smaller pieces. `causeway report --by rank` "
		                  "shows what each rank does.");
	} else {
		finding->title = cw_strdup("The MPI ranks take turns waiting for each other");
		finding->advice =
			cw_strdup("Start messages early with MPI_Isend and MPI_Irecv, compute "
		                  "while they travel, "
		                  "and drop barriers. Check that each rank has a core to itself.");
	}
}
