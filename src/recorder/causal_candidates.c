#include "recorder/causal_candidates.h"

#include "base/text.h"
#include "format/openmp.h"
#include "recorder/decode.h"

/* With no candidate after this many samples, the system's libraries come into scope. */
#define PATIENCE_SAMPLES 300u
/* The shares are in thousandths of all samples. */
#define LEAST_SELF_SHARE 10u
#define LEAST_TOTAL_SHARE 30u
#define LEAST_CHOSEN_SHARE 2u
#define LEAST_SELF_SAMPLES 3u
#define LEAST_TOTAL_SAMPLES 20u

struct cw_known_address {
	uint64_t frame; /* as the board has it; 0 in interpreted code */
	uint32_t first_unit, nr_units;
	struct cw_code_place outermost;
};

struct cw_stack_link {
	uint32_t parent, location; /* the latter is 0 for a frame that has no symbols to wait for */
	bool is_known;
};

/* The body of an OpenMP construct is part of its function, unless that could be no candidate. */
static char *name_of(const struct cw_candidates *candidates, const struct cw_code_place *place)
{
	size_t length = cw_openmp_own_length(place->function);

	if (candidates->options->by_line)
		return cw_format("%s:%u", place->file, place->line);
	if (!length || (length == strlen("main") && !strncmp(place->function, "main", length)))
		length = strlen(place->function);
	return cw_strndup(place->function, length);
}

/* Functions that only share a name, such as two Python files' run(), are different candidates. */
static uint32_t intern_unit(struct cw_candidates *candidates, const char *name,
                            const struct cw_code_place *place)
{
	uint32_t id = cw_intern_text(&candidates->names, name, NULL);
	const struct cw_unit *first = cw_vec_at(&candidates->units, id);

	if (!first->name || !strcmp(first->module, place->module) ||
	    !strcmp(first->file, place->file))
		return id;

	char *longer = cw_format("%s [%s]", name, cw_text_basename(place->module));

	id = cw_intern_text(&candidates->names, longer, NULL);
	free(longer);
	return id;
}

/* 0 if it is out of scope. */
static uint32_t unit_of(struct cw_candidates *candidates, const struct cw_code_place *place)
{
	const struct cw_causal_options *options = candidates->options;

	if (options->by_line && !place->line)
		return 0;

	char *name = name_of(candidates, place);
	struct cw_code_place named = *place;

	named.function = options->by_line ? place->function : name;

	enum cw_causal_scope scope = options->scope_of(options->context, &named);
	uint32_t id = scope ? intern_unit(candidates, name, place) : 0;
	struct cw_unit *unit = cw_vec_at(&candidates->units, id);

	if (id && (!unit->name || (unit->file == place->file && place->line < unit->line))) {
		unit->name = cw_intern_get(&candidates->names, id);
		unit->file = place->file;
		unit->module = place->module;
		unit->line = place->line;
	}
	unit->scope = CW_MAX(unit->scope, scope);
	free(name);
	return id;
}

static void add_address(struct cw_candidates *candidates, uint64_t frame,
                        const struct cw_code_place *places, size_t count)
{
	struct cw_known_address address = { frame, (uint32_t)candidates->address_units.count, 0,
		                            count ? places[count - 1]
		                                  : (struct cw_code_place){ "", "", "" } };

	for (size_t i = 0; i < count; i++) {
		uint32_t unit = unit_of(candidates, &places[i]);

		if (unit)
			cw_vec_push(&candidates->address_units, unit);
		address.nr_units += !!unit;
	}
	cw_vec_push(&candidates->addresses, address);
	candidates->has_changed = true;
}

static uint64_t candidates_at(const struct cw_candidates *candidates,
                              const struct cw_known_address *address)
{
	uint64_t mask = 0;

	for (uint32_t i = 0; i < address->nr_units; i++) {
		uint32_t unit = candidates->address_units.items[address->first_unit + i];
		uint32_t slot = candidates->units.items[unit].slot;

		mask |= slot ? UINT64_C(1) << (slot - 1) : 0;
	}
	return mask;
}

static const struct cw_known_address *address_of(const struct cw_candidates *candidates,
                                                 uint32_t location)
{
	uint32_t index = cw_recorder_id(&candidates->addresses_by_location, location);

	return index ? &candidates->addresses.items[index - 1] : NULL;
}

static int compare_places(const void *left, const void *right)
{
	return CW_ORDER(((const struct cw_causal_place *)left)->frame,
	                ((const struct cw_causal_place *)right)->frame);
}

/* Of neighbours that are alike, only the first and the last are needed. */
static bool is_implied(const struct cw_causal_place *place)
{
	return !cw_frame_is_python(place->frame) && place[-1].frame >> 32 == place[1].frame >> 32 &&
	       place[-1].candidates == place->candidates &&
	       place[1].candidates == place->candidates;
}

/* `recorder` is NULL before the program starts. */
static void publish(struct cw_candidates *candidates, struct cw_recorder *recorder)
{
	struct cw_causal_table *table =
		&candidates->board->tables[(candidates->board->table + 1) % 2];
	CW_VEC(struct cw_causal_place) places = { 0 };
	const struct cw_map_slot *slot;
	uint32_t count = 0;

	cw_vec_each(address, &candidates->addresses)
		if (address->frame)
			cw_vec_push(&places,
			            (struct cw_causal_place){ address->frame,
			                                      candidates_at(candidates, address) });
	for (size_t at = 0; recorder && (slot = cw_map_next(&recorder->python_frames, &at));) {
		const struct cw_known_address *address =
			address_of(candidates,
		                   (uint32_t)cw_map_get(&recorder->catalog.locations, slot->value));

		if (address && candidates_at(candidates, address))
			cw_vec_push(&places,
			            (struct cw_causal_place){ slot->key,
			                                      candidates_at(candidates, address) });
	}
	cw_vec_sort(&places, compare_places);
	for (size_t i = 0; i < places.count; i++) {
		if (i && i + 1 < places.count && is_implied(&places.items[i]))
			continue;
		if (count < CW_MAX_CAUSAL_PLACES)
			table->places[count++] = places.items[i];
		else if (recorder)
			cw_catalog_problem(
				&recorder->catalog, false,
				"the candidates are in more places than experiments can "
				"follow, so gains are understated. Narrow them with --only");
	}
	table->count = count;
	candidates->board->table++;
	candidates->board->nr_candidates = (uint32_t)candidates->slots.count;
	candidates->has_changed = false;
	cw_vec_free(&places);
}

static void promote(struct cw_candidates *candidates, uint32_t id)
{
	if (candidates->slots.count == CW_MAX_CANDIDATES)
		return;
	cw_vec_push(&candidates->slots, id);
	candidates->units.items[id].slot = (uint32_t)candidates->slots.count;
	candidates->has_changed = true;
}

void cw_candidates_init(struct cw_candidates *candidates, const struct cw_causal_options *options,
                        struct cw_causal_board *board)
{
	const struct cw_causal_history *history = &options->history;

	*candidates = (struct cw_candidates){ options, board };
	cw_vec_at(&candidates->units, 0);
	cw_vec_each(address, &history->addresses) {
		const struct cw_code_place *places = history->places.items + address->first_place;

		add_address(candidates,
		            cw_frame_in_module(cw_causal_module(places->module),
		                               (uint32_t)address->address),
		            places, address->nr_places);
	}
	cw_vec_each(earlier, &history->candidates) {
		uint32_t id =
			cw_intern_find(&candidates->names, earlier->name, strlen(earlier->name));

		if (id) {
			candidates->units.items[id].earlier_samples = earlier->samples;
			promote(candidates, id);
		}
	}
	publish(candidates, NULL);
}

void cw_candidates_see_sample(struct cw_candidates *candidates, const struct cw_recorder *recorder,
                              const struct cw_task_thread *thread, uint32_t weight)
{
	const struct cw_known_frame *frames = thread->last_stack.items;
	size_t depth = thread->last_stack.count;

	cw_map_add(&candidates->pending, frames[depth - 1].stack, weight);
	for (; depth && !cw_vec_at(&candidates->stacks, frames[depth - 1].stack)->is_known;
	     depth--) {
		uint64_t frame = cw_catalog_frame(recorder, frames[depth - 1].frame);

		candidates->stacks.items[frames[depth - 1].stack] = (struct cw_stack_link){
			depth > 1 ? frames[depth - 2].stack : 0,
			cw_frame_module(frame)
				? (uint32_t)cw_map_get(&recorder->catalog.locations, frame)
				: 0,
			true
		};
	}
}

static bool is_resolved(const struct cw_candidates *candidates, uint32_t stack)
{
	for (; stack; stack = candidates->stacks.items[stack].parent) {
		uint32_t location = candidates->stacks.items[stack].location;

		if (location && !address_of(candidates, location))
			return false;
	}
	return true;
}

/* One sample's way from the leaf to the root. */
struct ascent {
	uint64_t weight, now_ns;
	uint32_t callee;
	bool has_self[2];
};

static void note_call(struct cw_candidates *candidates, uint32_t caller,
                      const struct ascent *ascent)
{
	uint32_t *main_callee = &candidates->units.items[caller].main_callee;

	cw_map_add(&candidates->calls, cw_map_key(caller, ascent->callee), ascent->weight);
	if (cw_map_get(&candidates->calls, cw_map_key(caller, ascent->callee)) >
	    cw_map_get(&candidates->calls, cw_map_key(caller, *main_callee)))
		*main_callee = ascent->callee;
}

static void count_unit(struct cw_candidates *candidates, uint32_t id, struct ascent *ascent)
{
	struct cw_unit *unit = &candidates->units.items[id];

	if (unit->visit == candidates->nr_visits)
		return;
	unit->visit = candidates->nr_visits;
	unit->samples += ascent->weight;
	unit->last_seen_ns = ascent->now_ns;
	if (unit->slot)
		candidates->hits[unit->slot - 1] += ascent->weight;
	for (int wide = unit->scope == CW_OF_SYSTEM; wide < 2; wide++) {
		unit->self[wide] += ascent->has_self[wide] ? 0 : ascent->weight;
		ascent->has_self[wide] = true;
	}
	if (unit->scope == CW_OF_SYSTEM && !candidates->includes_system)
		return;
	if (ascent->callee)
		note_call(candidates, id, ascent);
	ascent->callee = id;
}

static void count_stack(struct cw_candidates *candidates, uint32_t stack, struct ascent ascent)
{
	candidates->nr_visits++;
	candidates->nr_samples += ascent.weight;
	for (; stack; stack = candidates->stacks.items[stack].parent) {
		const struct cw_known_address *address =
			address_of(candidates, candidates->stacks.items[stack].location);

		for (uint32_t i = 0; address && i < address->nr_units; i++)
			count_unit(candidates,
			           candidates->address_units.items[address->first_unit + i],
			           &ascent);
	}
}

/* Nearly the whole program, or nearly the same as one that it calls. */
static bool adds_nothing(const struct cw_candidates *candidates, uint32_t id)
{
	const struct cw_unit *unit = &candidates->units.items[id];
	uint64_t shared = cw_map_get(&candidates->calls, cw_map_key(id, unit->main_callee));
	uint64_t either = CW_MAX(unit->samples, candidates->units.items[unit->main_callee].samples);

	return 10 * unit->samples >= 9 * candidates->nr_samples || 10 * shared >= 8 * either;
}

static bool is_worth_trying(const struct cw_candidates *candidates, uint32_t id)
{
	const struct cw_unit *unit = &candidates->units.items[id];
	uint64_t all = candidates->nr_samples, self = unit->self[candidates->includes_system];

	if (unit->scope == CW_CHOSEN)
		return unit->samples && 1000 * unit->samples >= LEAST_CHOSEN_SHARE * all;
	if (unit->scope == CW_OF_SYSTEM && !candidates->includes_system)
		return false;
	if (self >= LEAST_SELF_SAMPLES && 1000 * self >= LEAST_SELF_SHARE * all &&
	    10 * self >= unit->samples)
		return true;
	return unit->samples >= LEAST_TOTAL_SAMPLES &&
	       1000 * unit->samples >= LEAST_TOTAL_SHARE * all && !adds_nothing(candidates, id);
}

static void take_symbols(struct cw_candidates *candidates, struct cw_recorder *recorder)
{
	cw_found_vec all = cw_symbolizer_take_found(recorder->catalog.symbolizer);

	cw_vec_each(found, &all) {
		uint64_t frame = cw_frame_in_module(cw_causal_module(found->file->path),
		                                    (uint32_t)found->address);

		add_address(candidates, found->file->is_source ? 0 : frame, found->places.items,
		            found->places.count);
		*cw_vec_at(&candidates->addresses_by_location, found->location) =
			(uint32_t)candidates->addresses.count;
		cw_vec_free(&found->places);
	}
	cw_vec_free(&all);
}

static void promote_worthy(struct cw_candidates *candidates)
{
	for (uint32_t id = 1; id < candidates->units.count; id++)
		if (!candidates->units.items[id].slot && is_worth_trying(candidates, id))
			promote(candidates, id);
}

void cw_candidates_update(struct cw_candidates *candidates, struct cw_recorder *recorder,
                          uint64_t now_ns)
{
	struct cw_map waiting = { 0 };
	const struct cw_map_slot *slot;

	take_symbols(candidates, recorder);
	for (size_t at = 0; (slot = cw_map_next(&candidates->pending, &at));)
		if (is_resolved(candidates, (uint32_t)slot->key))
			count_stack(candidates, (uint32_t)slot->key,
			            (struct ascent){ slot->value, now_ns });
		else
			cw_map_put(&waiting, slot->key, slot->value);
	cw_map_free(&candidates->pending);
	candidates->pending = waiting;
	promote_worthy(candidates);
	if (!candidates->slots.count &&
	    (candidates->nr_samples >= PATIENCE_SAMPLES || recorder->is_finishing)) {
		candidates->includes_system = true;
		promote_worthy(candidates);
	}
	if (candidates->has_changed ||
	    candidates->nr_published_python_frames != recorder->python_frames.count)
		publish(candidates, recorder);
	candidates->nr_published_python_frames = recorder->python_frames.count;
}

void cw_candidates_note_activity(struct cw_candidates *candidates, uint64_t since_ns,
                                 uint64_t length_ns)
{
	if (candidates->pending.count)
		return;
	candidates->observed_ns += length_ns;
	cw_vec_each(unit, &candidates->units)
		unit->active_ns += unit->last_seen_ns > since_ns ? length_ns : 0;
}

const struct cw_code_place *cw_candidates_place(const struct cw_candidates *candidates,
                                                uint32_t location)
{
	const struct cw_known_address *address = address_of(candidates, location);

	return address ? &address->outermost : NULL;
}

uint32_t cw_candidates_find(const struct cw_candidates *candidates, const char *name)
{
	return candidates->units.items[cw_intern_find(&candidates->names, name, strlen(name))].slot;
}

double cw_candidates_share(const struct cw_candidates *candidates, uint32_t slot)
{
	const struct cw_unit *unit = cw_candidates_unit(candidates, slot);

	return (double)(unit->samples + unit->earlier_samples) /
	       (double)CW_MAX(candidates->nr_samples + candidates->options->history.nr_samples, 1);
}

void cw_candidates_describe(struct cw_candidates *candidates, cw_buf *body)
{
	cw_buf_varint(body, candidates->nr_samples - candidates->nr_written_samples);
	candidates->nr_written_samples = candidates->nr_samples;
	cw_buf_varint(body, candidates->slots.count);
	for (uint32_t slot = 0; slot < candidates->slots.count; slot++) {
		struct cw_unit *unit = cw_candidates_unit(candidates, slot);
		uint64_t idle_ns = candidates->observed_ns - unit->active_ns;

		cw_buf_varint(body, slot);
		cw_buf_text(body, unit->name);
		cw_buf_text(body, unit->file);
		cw_buf_varint(body, unit->line);
		cw_buf_varint(body, unit->samples - unit->written_samples);
		cw_buf_varint(body, idle_ns - unit->written_idle_ns);
		unit->written_samples = unit->samples;
		unit->written_idle_ns = idle_ns;
	}
}
