#include "analysis/whatif.h"

#include "base/pattern.h"
#include "base/text.h"

/* Each candidate is a replay, and a program that polls makes millions of nodes. */
#define MAX_REPLAYED_NODES (1u << 26)
#define MIN_CANDIDATES 8u

static int check_links(const struct cw_graph *graph, struct cw_error *error)
{
	const struct cw_activity *activity = &graph->activity;
	const char *path = activity->trace->path;

	if (activity->operations.count > 1 && !activity->nr_launched && !graph->nr_waits)
		return cw_fail(
			error,
			"%s lacks the links for a critical path: it ties no GPU operation to its "
			"launch call, and has no waits between queues. Trace the API calls too",
			path);
	if (activity->operations.count == 1 && activity->threads.count != 1 && !graph->has_mpi)
		return cw_fail(error,
		               "%s lacks the links for a critical path: it has no GPU work, and %s",
		               path,
		               activity->threads.count
		                       ? "does not say which of its threads waited for which"
		                       : "no regions");
	return 0;
}

static void note_missing_links(struct cw_whatif *whatif, const struct cw_graph *graph)
{
	size_t nr_unlaunched = graph->activity.operations.count - 1 - graph->activity.nr_launched;

	if (nr_unlaunched)
		cw_vec_push(
			&whatif->notes,
			cw_format("the input lacks the launch calls of %s operations, so the gaps "
		                  "before those stay as measured",
		                  cw_text_count(nr_unlaunched).text));
	if (graph->nr_blind_waits)
		cw_vec_push(
			&whatif->notes,
			cw_format("the input does not say what %s calls made a stream wait for, so "
		                  "only waits that show in the times count, and gains may be too "
		                  "high",
		                  cw_text_count(graph->nr_blind_waits).text));
	if (graph->nr_unmatched_messages)
		cw_vec_push(&whatif->notes,
		            cw_format("the input lacks the sends of %s messages, so the waits for "
		                      "those stay as measured",
		                      cw_text_count(graph->nr_unmatched_messages).text));
	if (graph->nr_loose_threads)
		cw_vec_push(
			&whatif->notes,
			cw_strdup("several threads call the GPU or MPI. Locks and queues between "
		                  "them are not in the input, so each is replayed on its own"));
}

static int parse_percent(const char *text, double *remaining, struct cw_error *error)
{
	const char *sign = strrchr(text, '=');
	char *end = NULL;
	double percent = sign ? strtod(sign + 1, &end) : 0;

	if (!sign || sign == text || end == sign + 1 || strcmp(end + (*end == '%'), "") != 0 ||
	    !(percent >= 0 && percent <= 100))
		return cw_fail(
			error,
			"--speedup: expected REGEX=PERCENT, with 0 to 100 percent, not \"%.200s\"",
			text);
	*remaining = 1 - percent / 100;
	return 0;
}

/* Functions count only where no span matches: a kernel's name often matches its launcher's too. */
static void find_matches(const struct cw_trace *trace, struct cw_pattern *pattern,
                         struct cw_speedup *speedup, struct cw_whatif_change *change)
{
	bool *marks = cw_alloc(CW_MAX(trace->names.count, trace->functions.count), sizeof(bool));

	for (size_t id = 1; id < trace->names.count; id++) {
		const char *name = trace->names.items[id].text;

		change->nr_matches += marks[id] = cw_pattern_finds(pattern, name, strlen(name));
	}
	change->matches_functions = !change->nr_matches;
	for (size_t id = 1; change->matches_functions && id < trace->functions.count; id++) {
		const char *name = trace->functions.items[id].name;

		change->nr_matches += marks[id] = cw_pattern_finds(pattern, name, strlen(name));
	}
	*(change->matches_functions ? &speedup->functions : &speedup->names) = marks;
}

static int read_change(struct cw_whatif *whatif, const char *text, struct cw_speedup *speedup,
                       struct cw_error *error)
{
	struct cw_whatif_change change = { text };

	if (parse_percent(text, &speedup->remaining, error))
		return -EINVAL;

	char *regex = cw_strndup(text, (size_t)(strrchr(text, '=') - text));
	struct cw_pattern *pattern = cw_pattern_new(regex, "--speedup", error);
	int result = pattern ? 0 : -EINVAL;

	if (pattern)
		find_matches(whatif->trace, pattern, speedup, &change);
	if (pattern && !change.nr_matches)
		result = cw_fail(error,
		                 "--speedup: \"%.200s\" matches no kernel, copy, region, call or "
		                 "function in %s",
		                 regex, whatif->trace->path);
	cw_vec_push(&whatif->changes, change);
	cw_pattern_free(pattern);
	free(regex);
	return result;
}

/* Leaves out those that only wrap another, as most of a Python stack does. */
static cw_share_vec list_regions(const struct cw_whatif *whatif, const struct cw_activity *activity)
{
	const struct cw_branch *branches = activity->paths.branches.items;
	size_t count = activity->paths.branches.count;
	struct {
		uint64_t total_ns, largest_child_ns;
	} *times = cw_alloc(count, sizeof(*times));
	struct cw_tally regions = { 0 };

	for (size_t id = count - 1; id; id--) {
		uint64_t ns = times[id].total_ns += cw_map_get(&whatif->path.ns_by_path, id);
		uint32_t parent = branches[id].parent;

		times[parent].total_ns += ns;
		times[parent].largest_child_ns = CW_MAX(times[parent].largest_child_ns, ns);
		if (times[id].largest_child_ns < ns - ns / 10)
			cw_tally_add(&regions, branches[id].node.label, ns);
	}
	free(times);
	return cw_tally_finish(&regions, whatif->trace, false);
}

/* Only what is on the critical path, or is a region around that, can save anything. */
static cw_share_vec list_candidates(const struct cw_whatif *whatif, const struct cw_graph *graph)
{
	cw_share_vec candidates = list_regions(whatif, &graph->activity);
	size_t most = CW_MAX(MIN_CANDIDATES,
	                     CW_MIN(CW_MAX_CANDIDATES, MAX_REPLAYED_NODES / graph->nodes.count));

	candidates.count = CW_MIN(candidates.count, most / 2);
	cw_vec_each(share, &whatif->path.shares)
		if (candidates.count < most &&
		    (share->function ||
		     cw_category_is_of_gpu(whatif->trace->names.items[share->name].category)))
			cw_vec_push(&candidates, *share);
	return candidates;
}

static void rank_candidates(struct cw_whatif *whatif, struct cw_replay *replay)
{
	const struct cw_trace *trace = whatif->trace;
	bool *marks = cw_alloc(CW_MAX(trace->names.count, trace->functions.count), sizeof(bool));

	whatif->candidates = list_candidates(whatif, replay->graph);
	cw_vec_each(candidate, &whatif->candidates) {
		struct cw_speedup half = { candidate->name ? marks : NULL,
			                   candidate->name ? NULL : marks, 0.5 };
		uint32_t id = candidate->name ? candidate->name : candidate->function;

		marks[id] = true;
		candidate->ns = cw_excess(whatif->replayed_ns, cw_replay_run(replay, &half, 1));
		marks[id] = false;
	}
	cw_shares_sort(&whatif->candidates);
	free(marks);
}

static void replay_graph(struct cw_whatif *whatif, struct cw_graph *graph,
                         const struct cw_speedup *speedups)
{
	struct cw_replay replay;

	note_missing_links(whatif, graph);
	cw_replay_init(&replay, graph);
	whatif->measured_ns = replay.measured_ns;
	whatif->predicted_ns = whatif->replayed_ns = cw_replay_run(&replay, NULL, 0);
	cw_replay_critical_path(&replay, &whatif->path);
	if (whatif->changes.count) {
		whatif->predicted_ns = cw_replay_run(&replay, speedups, whatif->changes.count);
		cw_replay_critical_path(&replay, &whatif->predicted_path);
	} else {
		rank_candidates(whatif, &replay);
	}
	cw_replay_free(&replay);
}

int cw_whatif_compute(struct cw_whatif *whatif, const struct cw_selection *selection,
                      const cw_text_vec *changes, struct cw_error *error)
{
	struct cw_speedup speedups[CW_MAX_SPEEDUPS] = { 0 };
	struct cw_graph graph = { 0 };
	int result = 0;

	*whatif = (struct cw_whatif){ selection->trace };
	if (changes->count > CW_MAX_SPEEDUPS)
		return cw_fail(error, "--speedup may be given at most %u times", CW_MAX_SPEEDUPS);
	for (size_t i = 0; !result && i < changes->count; i++)
		result = read_change(whatif, changes->items[i], &speedups[i], error);
	if (!result)
		result = cw_graph_build(&graph, selection, error);
	if (!result)
		result = check_links(&graph, error);
	if (!result)
		replay_graph(whatif, &graph, speedups);
	cw_graph_free(&graph);
	for (size_t i = 0; i < changes->count; i++)
		free((void *)(speedups[i].names ? speedups[i].names : speedups[i].functions));
	return result;
}

void cw_whatif_free(struct cw_whatif *whatif)
{
	cw_critical_path_free(&whatif->path);
	cw_critical_path_free(&whatif->predicted_path);
	cw_vec_free(&whatif->changes);
	cw_vec_free(&whatif->candidates);
	cw_text_vec_free(&whatif->notes);
}
