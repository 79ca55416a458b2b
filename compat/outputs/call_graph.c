#include "outputs/call_graph.h"

#include "analysis/ordered_spans.h"
#include "settings/settings.h"

/* In place of a node that MAX_DEPTH leaves out. */
#define TOO_DEEP UINT32_MAX

struct open_call {
	uint32_t node;
	uint64_t ns, children_ns;
};

typedef CW_VEC(struct open_call) call_stack;

struct builder {
	struct cw_span_visitor visitor;
	struct cw_sink sink;
	const struct cw_view *view;
	cw_unit_vec *units;
	uint32_t *unit_of; /* by process */
	uint32_t max_depth;
	CW_VEC(call_stack) lanes;
	/* The weights by track and stack, for running and blocked threads. */
	struct cw_map weights[2];
};

static void add_laps(struct cw_laps *into, const struct cw_laps *from)
{
	if (!from->count)
		return;
	into->min = into->count ? CW_MIN(into->min, from->min) : from->min;
	into->max = CW_MAX(into->max, from->max);
	into->count += from->count;
	into->sum += from->sum;
	into->squares += from->squares;
}

static void add_equal_laps(struct cw_laps *into, uint64_t count, uint64_t ns)
{
	double each = (double)ns, sum = each * (double)count;

	add_laps(into, &(struct cw_laps){ count, sum, each, each, sum * each });
}

static uint32_t child_of(struct cw_call_graph *graph, uint32_t parent, const char *text,
                         bool is_own)
{
	uint32_t name = cw_intern_text(&graph->names, text, NULL);
	uint32_t id = is_own ? 0 : (uint32_t)cw_map_get(&graph->ids, cw_map_key(parent, name));

	if (id)
		return id;

	struct cw_call_node *above = cw_vec_at(&graph->nodes, parent);

	id = (uint32_t)graph->nodes.count;
	*(above->last_child ? &graph->nodes.items[above->last_child].next : &above->first_child) =
		id;
	above->last_child = id;

	struct cw_call_node node = { cw_intern_get(&graph->names, name), above->depth + 1, parent };

	cw_vec_push(&graph->nodes, node);
	if (!is_own)
		cw_map_put(&graph->ids, cw_map_key(parent, name), id);
	return id;
}

static uint32_t descend(const struct builder *builder, struct cw_call_graph *graph, uint32_t parent,
                        const char *name, bool is_own)
{
	if (CW_IS_ON(FLAT_PROFILE))
		parent = 0;
	if (parent == TOO_DEEP || (parent && graph->nodes.items[parent].depth > builder->max_depth))
		return TOO_DEEP;
	return child_of(graph, parent, name, is_own);
}

uint32_t cw_call_graph_next(const struct cw_call_graph *graph, uint32_t id)
{
	const struct cw_call_node *nodes = graph->nodes.items;

	if (!nodes || nodes[id].first_child)
		return nodes ? nodes[id].first_child : 0;
	while (id && !nodes[id].next)
		id = nodes[id].parent;
	return nodes[id].next;
}

void cw_call_graph_merge(struct cw_call_graph *into, const struct cw_call_graph *from)
{
	uint32_t *places = cw_alloc(from->nodes.count + 1, sizeof(*places));

	for (uint32_t id = 1; id < from->nodes.count; id++) {
		const struct cw_call_node *node = &from->nodes.items[id];

		places[id] = child_of(into, places[node->parent], node->name,
		                      CW_IS_ON(TIMELINE_PROFILE));
		add_laps(&into->nodes.items[places[id]].inclusive, &node->inclusive);
		add_laps(&into->nodes.items[places[id]].exclusive, &node->exclusive);
	}
	free(places);
}

void cw_call_graph_free(struct cw_call_graph *graph)
{
	cw_vec_free(&graph->nodes);
	cw_map_free(&graph->ids);
	cw_intern_free(&graph->names);
}

static struct cw_unit *unit_of(const struct builder *builder, uint32_t track)
{
	return &builder->units
	                ->items[builder->unit_of[builder->view->trace.tracks.items[track].process]];
}

/* A device's work and the ranges go with the first thread. */
static struct cw_call_graph *graph_of(const struct builder *builder, uint32_t track,
                                      enum cw_graph_kind kind)
{
	struct cw_unit *unit = unit_of(builder, track);

	return &cw_vec_at(&unit->threads, builder->view->tracks[track].number)->graphs[kind];
}

static void begin_call(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane)
{
	struct builder *builder = (struct builder *)visitor;
	call_stack *stack = cw_vec_at(&builder->lanes, lane);
	struct open_call *caller = stack->count && stack->items ? cw_vec_last(stack) : NULL;
	struct open_call call = {
		descend(builder, graph_of(builder, span->track, CW_GRAPH_CALLS),
		        caller ? caller->node : 0,
		        builder->view->trace.names.items[span->name].text,
		        CW_IS_ON(TIMELINE_PROFILE)),
		span->end_ns - span->start_ns,
	};

	if (caller && call.node != TOO_DEEP)
		caller->children_ns += call.ns;
	cw_vec_push(stack, call);
	unit_of(builder, span->track)->has_events |=
		span->name != builder->view->tracks[span->track].root;
}

static void end_call(struct cw_span_visitor *visitor, uint32_t track, uint32_t lane, uint64_t ns)
{
	struct builder *builder = (struct builder *)visitor;
	call_stack *stack = &builder->lanes.items[lane];
	struct open_call call = stack->items[--stack->count];

	if (call.node == TOO_DEEP)
		return;

	struct cw_call_node *node =
		&graph_of(builder, track, CW_GRAPH_CALLS)->nodes.items[call.node];

	add_equal_laps(&node->inclusive, 1, call.ns);
	add_equal_laps(&node->exclusive, 1, cw_excess(call.ns, call.children_ns));
}

static void weigh_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct builder *builder = (void *)((char *)sink - offsetof(struct builder, sink));

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++)
		cw_map_add(&builder->weights[cw_sample_is_blocked(&builder->view->trace, sample)],
		           cw_map_key(sample->track, sample->stack), sample->weight);
}

static void add_stack(const struct builder *builder, const struct cw_map_slot *slot,
                      enum cw_graph_kind kind)
{
	const struct cw_trace *trace = &builder->view->trace;
	struct cw_call_graph *graph = graph_of(builder, slot->key >> 32, kind);
	cw_u32_vec frames = { 0 }, path = { 0 };
	struct cw_map counted = { 0 };
	uint32_t id = 0;

	for (uint32_t stack = (uint32_t)slot->key; stack;
	     stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);

		for (uint32_t i = CW_IS_ON(SAMPLING_INCLUDE_INLINES) ? 0 : location->nr_frames - 1;
		     i < location->nr_frames; i++)
			cw_vec_push(&frames,
			            trace->frames.items[location->first_frame + i].function);
	}
	while (frames.count &&
	       (id = descend(builder, graph, id,
	                     trace->functions.items[frames.items[--frames.count]].name, false)) !=
	               TOO_DEEP)
		cw_vec_push(&path, id);
	cw_vec_each(step, &path) {
		struct cw_call_node *node = &graph->nodes.items[*step];

		/* A flat profile meets a recursive function again. */
		if (!cw_map_get(&counted, *step))
			add_equal_laps(&node->inclusive, slot->value, trace->sampling.period_ns);
		if (step == cw_vec_last(&path))
			add_equal_laps(&node->exclusive, slot->value, trace->sampling.period_ns);
		cw_map_put(&counted, *step, 1);
	}
	unit_of(builder, slot->key >> 32)->has_events = true;
	cw_map_free(&counted);
	cw_vec_free(&frames);
	cw_vec_free(&path);
}

static int compare_slots(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_map_slot *)left)->key,
	                ((const struct cw_map_slot *)right)->key);
}

/* Stacks are numbered as they were first seen, which is the order that rows should have. */
static void add_samples(struct builder *builder, bool are_blocked)
{
	CW_VEC(struct cw_map_slot) slots = { 0 };
	const struct cw_map_slot *found;

	for (size_t position = 0; (found = cw_map_next(&builder->weights[are_blocked], &position));)
		cw_vec_push(&slots, *found);
	cw_vec_sort(&slots, compare_slots);
	cw_vec_each(slot, &slots) {
		add_stack(builder, slot, CW_GRAPH_WALL_SAMPLES);
		if (!are_blocked)
			add_stack(builder, slot, CW_GRAPH_CPU_SAMPLES);
	}
	cw_vec_free(&slots);
	cw_map_free(&builder->weights[are_blocked]);
}

static void find_units(struct builder *builder)
{
	const struct cw_trace *trace = &builder->view->trace;
	struct cw_map places = { 0 };

	for (uint32_t id = 1; id < trace->processes.count; id++) {
		const struct cw_process *process = &trace->processes.items[id];
		uint64_t key = cw_map_key((uint32_t)process->rank,
		                          process->rank < 0 ? (uint32_t)process->pid : 0);

		if (!cw_map_get(&places, key)) {
			cw_vec_push(builder->units,
			            (struct cw_unit){ process->pid, process->rank });
			cw_map_put(&places, key, builder->units->count);
		}
		builder->unit_of[id] = (uint32_t)cw_map_get(&places, key) - 1;
	}
	cw_map_free(&places);
}

int cw_units_compute(cw_unit_vec *units, const struct cw_view *view, bool wants_calls,
                     struct cw_error *error)
{
	struct builder builder = { .visitor = { UINT32_MAX, begin_call, end_call },
		                   .sink.samples = weigh_samples,
		                   .view = view,
		                   .units = units,
		                   .unit_of =
		                           cw_alloc(view->trace.processes.count, sizeof(uint32_t)),
		                   .max_depth = (uint32_t)CW_MIN(CW_NUMBER(MAX_DEPTH), INT32_MAX) };
	int result = 0;

	find_units(&builder);
	if (wants_calls && units->count)
		result = cw_visit_spans_in_order(&view->selection, &builder.visitor, error);
	if (view->scope->has_samples && units->count)
		cw_selection_read(&view->selection, &(struct cw_sink *){ &builder.sink }, 1);
	add_samples(&builder, false);
	add_samples(&builder, true);
	cw_vec_each(stack, &builder.lanes)
		cw_vec_free(stack);
	cw_vec_free(&builder.lanes);
	free(builder.unit_of);
	return result;
}

void cw_units_free(cw_unit_vec *units)
{
	cw_vec_each(unit, units) {
		cw_vec_each(thread, &unit->threads)
			for (unsigned kind = 0; kind < CW_NR_GRAPH_KINDS; kind++)
				cw_call_graph_free(&thread->graphs[kind]);
		cw_vec_free(&unit->threads);
	}
	cw_vec_free(units);
}
