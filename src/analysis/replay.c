#include "analysis/replay.h"

#include "analysis/function_share.h"

enum visit { UNSEEN, OPEN, DONE };

struct visit_frame {
	uint32_t node, edge;
};

/* Depth first, without recursion. Clocks that disagree can make a cycle, which loses an edge. */
static void order_nodes(struct cw_replay *replay)
{
	struct cw_graph *graph = replay->graph;
	CW_ROWS(struct visit_frame) stack = { 0 };
	CW_ROWS(uint8_t) visits = { 0 };

	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the count is not SIZE_MAX */
	cw_rows_reset(&visits, graph->nodes.count);
	for (uint32_t root = 1; root < graph->nodes.count; root++) {
		if (graph->nodes.items[root].is_used && visits.items[root] == UNSEEN) {
			visits.items[root] = OPEN;
			cw_rows_push(&stack,
			             (struct visit_frame){ root, graph->nodes.items[root].edges });
		}
		while (stack.count) {
			struct visit_frame *top = cw_vec_last(&stack);
			struct cw_edge *edge = &graph->edges.items[top->edge];

			if (!top->edge) {
				visits.items[top->node] = DONE;
				cw_rows_push(&replay->order, top->node);
				stack.count--;
				continue;
			}
			top->edge = edge->next;
			if (visits.items[edge->from] == OPEN) {
				edge->from = 0;
			} else if (visits.items[edge->from] == UNSEEN) {
				visits.items[edge->from] = OPEN;
				cw_rows_push(
					&stack,
					(struct visit_frame){
						edge->from, graph->nodes.items[edge->from].edges });
			}
		}
	}
	cw_rows_free(&stack);
	cw_rows_free(&visits);
}

void cw_replay_init(struct cw_replay *replay, struct cw_graph *graph)
{
	const struct cw_selection *selection = graph->activity.selection;
	uint64_t first_ns = UINT64_MAX, last_ns = 0;

	*replay = (struct cw_replay){ graph };
	order_nodes(replay);
	cw_rows_reset(&replay->nodes, graph->nodes.count);
	cw_vec_each(id, &replay->order) {
		const struct cw_node *node = &graph->nodes.items[*id];

		first_ns = CW_MIN(first_ns, node->start_ns);
		last_ns = CW_MAX(last_ns, node->start_ns + node->own_ns);
	}
	if (!selection->is_partial) {
		first_ns = 0;
		replay->tail_ns = cw_excess(selection->wall_ns, last_ns);
	}
	replay->first_ns = first_ns;
	replay->measured_ns = cw_excess(last_ns, first_ns) + replay->tail_ns;
}

void cw_replay_free(struct cw_replay *replay)
{
	cw_rows_free(&replay->order);
	cw_rows_free(&replay->nodes);
	cw_vec_free(&replay->path_bits);
	cw_vec_free(&replay->name_bits);
}

static void mark_spans(struct cw_replay *replay, size_t nr_speedups)
{
	const struct cw_activity *activity = &replay->graph->activity;

	replay->name_bits.count = replay->path_bits.count = 0;
	cw_vec_at(&replay->name_bits, activity->trace->names.count);
	for (size_t i = 0; i < nr_speedups; i++)
		for (size_t id = 1; replay->speedups[i].names && id < activity->trace->names.count;
		     id++)
			replay->name_bits.items[id] |= (uint64_t)replay->speedups[i].names[id] << i;
	cw_vec_each(branch, &activity->paths.branches) {
		uint64_t inherited = branch->id ? replay->path_bits.items[branch->parent] : 0;

		cw_vec_push(&replay->path_bits,
		            inherited | replay->name_bits.items[branch->node.label]);
	}
}

static uint32_t path_of(const struct cw_graph *graph, uint32_t node)
{
	const struct cw_operation *operation = cw_node_operation(graph, node);

	if (operation)
		return graph->activity.calls.items[operation->call].path;
	return node < graph->activity.steps.count ? graph->activity.steps.items[node].path : 0;
}

/* An operation's, or a call's; else 0. */
static uint32_t name_of(const struct cw_graph *graph, uint32_t node)
{
	const struct cw_activity *activity = &graph->activity;
	const struct cw_operation *operation = cw_node_operation(graph, node);

	if (operation)
		return operation->name;
	return node < activity->steps.count
	               ? activity->calls.items[activity->steps.items[node].call].name
	               : 0;
}

static int64_t shorten(const struct cw_replay *replay, int64_t ns, uint64_t bits, double remaining)
{
	for (; bits; bits &= bits - 1)
		remaining *= replay->speedups[__builtin_ctzll(bits)].remaining;
	return remaining == 1 ? ns : (int64_t)((double)ns * remaining + 0.5);
}

static int64_t allowed_ns(const struct cw_replay *replay, uint32_t node, const struct cw_edge *edge)
{
	const struct cw_replayed_node *from = &replay->nodes.items[edge->from];
	/* The delay at the end of a wait is in the waiting call. */
	uint32_t owner =
		edge->kind == CW_EDGE_HOST_WAIT || edge->kind == CW_EDGE_MESSAGE ? node - 1 : node;
	int64_t origin_ns = edge->is_from_start ? from->start_ns : from->end_ns;
	int64_t ns = origin_ns + shorten(replay, edge->lag_ns,
	                                 replay->path_bits.items[path_of(replay->graph, owner)], 1);

	/* An overlap cannot be longer than what it overlaps has become. */
	return edge->kind == CW_EDGE_QUEUE && edge->lag_ns < 0 && !edge->is_from_start
	               ? CW_MAX(ns, from->start_ns)
	               : ns;
}

/* NULL if it starts at its measured time. Of equals, the one that held it up when it was measured.
 */
static const struct cw_edge *find_start(const struct cw_replay *replay, uint32_t node,
                                        int64_t *start_ns)
{
	const struct cw_edge *binding = NULL;

	*start_ns = (int64_t)replay->graph->nodes.items[node].start_ns;
	cw_each_edge(edge, replay->graph, node) {
		int64_t ns = edge->from ? allowed_ns(replay, node, edge) : 0;

		if (edge->from && (!binding || ns > *start_ns)) {
			*start_ns = ns;
			binding = edge;
		}
	}
	return binding;
}

uint64_t cw_replay_run(struct cw_replay *replay, const struct cw_speedup *speedups, size_t count)
{
	struct cw_graph *graph = replay->graph;
	struct cw_function_shares functions;
	int64_t last_ns = INT64_MIN;

	replay->speedups = speedups;
	mark_spans(replay, count);
	cw_function_shares_find(&functions, graph, speedups, count);
	cw_vec_each(id, &replay->order) {
		struct cw_replayed_node *node = &replay->nodes.items[*id];
		uint64_t bits = replay->path_bits.items[path_of(graph, *id)] |
		                replay->name_bits.items[name_of(graph, *id)];

		find_start(replay, *id, &node->start_ns);
		node->end_ns = node->start_ns +
		               shorten(replay, (int64_t)graph->nodes.items[*id].own_ns, bits,
		                       cw_function_shares_remaining(&functions, *id));
		if (node->end_ns >= last_ns) {
			last_ns = node->end_ns;
			replay->last_node = *id;
		}
	}
	cw_function_shares_free(&functions);
	return (uint64_t)CW_MAX(last_ns - (int64_t)replay->first_ns, 0) + replay->tail_ns;
}

/* A node that joins a collective's members is on none. */
static uint32_t track_of(const struct cw_graph *graph, uint32_t node)
{
	const struct cw_activity *activity = &graph->activity;
	const struct cw_operation *operation = cw_node_operation(graph, node);
	size_t nr_earlier = cw_vec_count_up_to(&activity->threads, first, node);

	if (operation)
		return operation->track;
	return node < activity->steps.count && nr_earlier
	               ? activity->threads.items[nr_earlier - 1].track
	               : 0;
}

static void add_stretch(struct cw_critical_path *path, struct cw_stretch stretch)
{
	struct cw_stretch *later = path->stretches.count ? cw_vec_last(&path->stretches) : NULL;

	if (later && later->track == stretch.track && later->start_ns == stretch.end_ns)
		later->start_ns = stretch.start_ns;
	else if (stretch.track)
		cw_rows_push(&path->stretches, stretch);
}

static void add_to_path(struct cw_replay *replay, struct cw_critical_path *path,
                        struct cw_tally *tally, uint32_t id, int64_t start_ns, int64_t end_ns)
{
	struct cw_graph *graph = replay->graph;
	const struct cw_node *node = &graph->nodes.items[id];
	uint64_t ns = (uint64_t)CW_MAX(end_ns - start_ns, 0);

	if (ns && start_ns >= 0)
		add_stretch(path, (struct cw_stretch){ (uint64_t)start_ns, (uint64_t)end_ns,
		                                       track_of(graph, id) });
	if (ns)
		cw_map_add(&path->ns_by_path, path_of(graph, id), ns);
	if (id < graph->activity.steps.count)
		cw_tally_add_step(
			tally, &graph->activity, &graph->samples, id,
			(struct cw_interval){ node->start_ns, node->start_ns + node->own_ns }, ns);
	else
		cw_tally_add(tally, name_of(graph, id), ns);
}

void cw_replay_critical_path(struct cw_replay *replay, struct cw_critical_path *path)
{
	int64_t now_ns = replay->nodes.items[replay->last_node].end_ns, start_ns;
	struct cw_tally tally = { 0 };

	*path = (struct cw_critical_path){ 0 };
	for (uint32_t id = replay->last_node; id;) {
		const struct cw_edge *edge = find_start(replay, id, &start_ns);

		add_to_path(replay, path, &tally, id, start_ns, now_ns);
		now_ns = CW_MIN(now_ns, start_ns);
		if (!edge)
			break;

		uint32_t waiter = id - 1;

		id = edge->from;
		/* A transfer is the time of the call that waited for it. */
		if (edge->kind == CW_EDGE_MESSAGE) {
			int64_t sent_ns = CW_MIN(replay->nodes.items[id].start_ns, now_ns);

			add_to_path(replay, path, &tally, waiter, sent_ns, now_ns);
			now_ns = sent_ns;
			continue;
		}

		/* The first part of a lag from a node's start is spent in that node. */
		int64_t end_ns = CW_MIN(replay->nodes.items[id].end_ns, now_ns);

		path->lag_ns[edge->kind] += (uint64_t)(now_ns - end_ns);
		now_ns = end_ns;
	}
	cw_tally_add(&tally, 0,
	             (uint64_t)CW_MAX(now_ns - (int64_t)replay->first_ns, 0) + replay->tail_ns);
	path->shares = cw_tally_finish(&tally, replay->graph->activity.trace, false);
}

void cw_critical_path_free(struct cw_critical_path *path)
{
	cw_rows_free(&path->stretches);
	cw_vec_free(&path->shares);
	cw_map_free(&path->ns_by_path);
}
