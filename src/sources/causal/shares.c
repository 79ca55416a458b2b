#include "sources/causal/shares.h"

#include "runtime/modules.h"
#include "runtime/thread.h"
#include "sources/causal/pace.h"

#define NR_MODULE_SLOTS 2048u
/* A sample lengthens its stretch, so lengths tell kinds apart only from this many bits on. */
#define SHORT_LENGTH_BITS 18u
/* A kind with less than this gives way to a broader one. */
#define ENOUGH_WEIGHT 4u

/*
 * Threads that run the same code may do different work, but a new one has nothing to go by. Nor
 * has a rare pair of sites, which takes the thread's mean.
 */
enum breadth { OF_THREAD, OF_ROLE, OF_FUNCTION, OF_ANY_SITE, NR_BREADTHS };

static struct cw_stretch_kind *kinds;
static uint32_t module_keys[NR_MODULE_SLOTS];

void cw_shares_setup(struct cw_stretch_kind *shared)
{
	kinds = shared;
}

void cw_shares_add_module(struct cw_address_range code, const char *path)
{
	uint64_t frame = code.start;

	cw_modules_resolve(&frame, 1);
	module_keys[cw_frame_module(frame) % NR_MODULE_SLOTS] = cw_causal_module(path);
}

static uint64_t candidates_at(const struct cw_causal_table *table, uint64_t frame)
{
	struct {
		const struct cw_causal_place *items;
		size_t count;
	} places = { table->places, CW_MIN(table->count, CW_MAX_CAUSAL_PLACES) };
	uint32_t module = cw_frame_module(frame);

	if (module)
		frame = cw_frame_in_module(module_keys[module % NR_MODULE_SLOTS], (uint32_t)frame);

	const struct cw_causal_place *above = places.items, *end = places.items + places.count;

	for (const struct cw_causal_place *limit = end; above < limit;) {
		const struct cw_causal_place *middle = above + (limit - above) / 2;

		if (middle->frame <= frame)
			above = middle + 1;
		else
			limit = middle;
	}

	bool has_below = above > places.items &&
	                 (module ? above[-1].frame >> 32 == frame >> 32 : above[-1].frame == frame);
	bool has_above = module && above < end && above->frame >> 32 == frame >> 32;

	if (has_above && (!has_below || above->frame - frame < frame - above[-1].frame))
		return above->candidates;
	return has_below ? above[-1].candidates : 0;
}

uint64_t cw_shares_candidates(const uint64_t *frames, size_t count)
{
	const struct cw_causal_table *table = &cw_board->tables[cw_board->table % 2];
	uint64_t candidates = 0;

	for (size_t i = 0; i < count; i++)
		candidates |= candidates_at(table, frames[i]);
	return candidates;
}

static uint64_t key_of(const struct cw_stretch *stretch, enum breadth breadth)
{
	const struct cw_thread *thread = cw_self;
	uint64_t key =
		cw_hash_u64(stretch->from * 31 + stretch->to) + (uintptr_t)thread->start.posix;
	uint64_t octave =
		(uint64_t)__builtin_clzll(stretch->length_ns >> SHORT_LENGTH_BITS << 1 | 1);

	if (breadth == OF_ANY_SITE)
		key = 0;
	if (breadth != OF_FUNCTION)
		key += octave << 56 ^ (uint64_t)(breadth == OF_ROLE ? ~thread->role : thread->id)
		                              << 24;
	return cw_hash_u64(key) | 1;
}

static struct cw_stretch_kind *set_of(uint64_t key)
{
	return &kinds[2 * ((key >> 32) * (CW_NR_STRETCH_KINDS / 2) >> 32)];
}

static struct cw_stretch_kind *find(uint64_t key)
{
	struct cw_stretch_kind *set = set_of(key);

	return set[0].key == key ? set : set[1].key == key ? set + 1 : NULL;
}

/* Mostly in place of the less used of two, but not always, since that may be the one still in use.
 */
static struct cw_stretch_kind *add(uint64_t key)
{
	struct cw_stretch_kind *set = set_of(key);
	bool takes_lighter = !set[0].key || !set[1].key || cw_hash_u64(cw_ticks()) % 8;
	struct cw_stretch_kind *kind =
		set + ((set[1].weights[0] < set[0].weights[0]) == takes_lighter);

	*kind = (struct cw_stretch_kind){ key };
	return kind;
}

/* A running mean that forgets. Threads may race here, which costs a sample at worst. */
void cw_shares_learn(const struct cw_stretch *stretch, struct cw_stretch_sample sample)
{
	uint32_t nr_slots = CW_MIN(cw_board->nr_candidates, CW_MAX_CANDIDATES);
	int weight = (int)CW_MIN(CW_MAX(sample.weight, 1), UINT8_MAX / 8);

	for (enum breadth breadth = 0; breadth < NR_BREADTHS; breadth++) {
		uint64_t key = key_of(stretch, breadth);
		struct cw_stretch_kind *kind = find(key);

		if (!kind)
			kind = add(key);
		for (uint32_t slot = 0; slot < nr_slots; slot++) {
			int seen = sample.candidates >> slot & 1 ? CW_WHOLE_SHARE : 0;
			int total = CW_MIN(kind->weights[slot] + weight, UINT8_MAX);
			int share = kind->shares[slot];

			kind->weights[slot] = (uint8_t)total;
			kind->shares[slot] = (uint16_t)(share + (seen - share) * weight / total);
		}
	}
}

uint32_t cw_shares_of(const struct cw_stretch *stretch, uint32_t slot)
{
	const struct cw_stretch_kind *best = NULL;

	for (enum breadth breadth = 0; breadth < NR_BREADTHS; breadth++) {
		const struct cw_stretch_kind *kind = find(key_of(stretch, breadth));

		if (kind && (!best || kind->weights[slot] > best->weights[slot]))
			best = kind;
		if (best && best->weights[slot] >= ENOUGH_WEIGHT)
			break;
	}
	return best ? best->shares[slot] : 0;
}
