#include "analysis/hotspots.h"

#define START_UP_FRAMES 3u

struct tally {
	struct cw_hotspot hotspot;
	uint64_t last_stack; /* so that recursion counts once */
	uint64_t heaviest;   /* the self weight of the stack that gave the line */
};

struct tallies {
	const struct cw_trace *trace;
	enum cw_hotspot_key key;
	CW_VEC(struct tally) list;
	struct cw_intern ids;
	struct cw_map ids_by_frame;
};

static struct tally *tally_of(struct tallies *tallies, uint32_t frame_id)
{
	uint32_t id = (uint32_t)cw_map_get(&tallies->ids_by_frame, frame_id);

	if (!id) {
		const struct cw_frame *frame = &tallies->trace->frames.items[frame_id];
		bool by_line = tallies->key == CW_BY_LINE, is_new;
		/* Equal file names are one pointer. */
		uint64_t key[] = { frame->function, by_line ? frame->line : 0,
			           by_line && *frame->file ? (uintptr_t)frame->file : 0 };

		id = cw_intern_bytes(&tallies->ids, key, sizeof(key), &is_new);
		cw_map_put(&tallies->ids_by_frame, frame_id, id);
		if (is_new)
			cw_vec_push(&tallies->list,
			            (struct tally){ .hotspot = { *frame, .is_inlined = true } });
	}
	return &tallies->list.items[id - 1];
}

static void add_stack(struct tallies *tallies, uint32_t leaf, uint64_t weight)
{
	const struct cw_trace *trace = tallies->trace;

	for (uint32_t stack = leaf; stack; stack = trace->stacks.items[stack].parent) {
		const struct cw_location *location = cw_stack_location(trace, stack);
		uint32_t outermost = location->nr_frames - 1;

		for (uint32_t i = 0; i <= outermost; i++) {
			struct tally *tally = tally_of(tallies, location->first_frame + i);

			tally->hotspot.total += tally->last_stack != leaf ? weight : 0;
			tally->hotspot.is_inlined &= i != outermost;
			tally->last_stack = leaf;
			if (stack != leaf || i != (tallies->key == CW_BY_FUNCTION ? outermost : 0))
				continue;
			tally->hotspot.self += weight;
			if (weight > tally->heaviest) {
				tally->heaviest = weight;
				tally->hotspot.frame =
					trace->frames.items[location->first_frame + i];
			}
		}
	}
}

static int compare_hotspots(const void *left, const void *right)
{
	const struct cw_hotspot *a = left, *b = right;

	if (a->self != b->self)
		return CW_ORDER(b->self, a->self);
	if (a->total != b->total)
		return CW_ORDER(b->total, a->total);
	return CW_ORDER(cw_map_key(a->frame.function, a->frame.line),
	                cw_map_key(b->frame.function, b->frame.line));
}

cw_hotspot_vec cw_hotspots(const struct cw_trace *trace, const struct cw_group *group,
                           enum cw_hotspot_key key)
{
	struct tallies tallies = { .trace = trace, .key = key };
	cw_hotspot_vec hotspots = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&group->stack_weights, &position));)
		add_stack(&tallies, (uint32_t)slot->key, slot->value);
	cw_vec_each(tally, &tallies.list)
		cw_vec_push(&hotspots, tally->hotspot);
	cw_vec_sort(&hotspots, compare_hotspots);
	cw_vec_free(&tallies.list);
	cw_intern_free(&tallies.ids);
	cw_map_free(&tallies.ids_by_frame);
	return hotspots;
}

/* The call is the outermost function in the leaf's library, which is the one that people know. */
static uint64_t cause_of_stack(const struct cw_trace *trace, uint32_t stack)
{
	uint32_t module = cw_stack_location(trace, stack)->module, leaf = stack, call = stack;

	for (; stack && cw_stack_location(trace, stack)->module == module;
	     stack = trace->stacks.items[stack].parent)
		call = stack;
	/* With only libc's start-up code above it, the leaf is in the program itself. */
	if (trace->stacks.items[stack].depth <= START_UP_FRAMES)
		return cw_map_key(cw_stack_function_id(trace, leaf), 0);
	/* libc passes some calls on to the vDSO's function of the same name. */
	if (cw_stack_function(trace, call)->name == cw_stack_function(trace, stack)->name)
		return cause_of_stack(trace, stack);
	return cw_map_key(cw_stack_function_id(trace, call), cw_stack_function_id(trace, stack));
}

struct cw_marker_cause cw_marker_cause(const struct cw_trace *trace, const struct cw_group *group,
                                       enum cw_marker marker)
{
	struct cw_map weights = { 0 };
	struct cw_map_slot best = { 0 };
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(&group->stack_weights, &position));) {
		uint32_t parent = trace->stacks.items[slot->key].parent;

		if (cw_stack_function(trace, (uint32_t)slot->key)->marker == marker)
			cw_map_add(&weights, parent ? cause_of_stack(trace, parent) : 0,
			           slot->value);
	}
	for (size_t position = 0; (slot = cw_map_next(&weights, &position));)
		if (slot->value > best.value)
			best = *slot;
	cw_map_free(&weights);
	return (struct cw_marker_cause){ (uint32_t)(best.key >> 32), (uint32_t)best.key };
}
