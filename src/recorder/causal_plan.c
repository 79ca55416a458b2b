#include "recorder/causal_plan.h"

#include <math.h>

#define MAX_ROUND_CANDIDATES 4u
/* Controls cancel drift, so a baseline is needed only this often, for scale. */
#define BASELINE_INTERVAL 7u
/* The worth of one more experiment on a candidate that cannot be the best, and on an idle one. */
#define OUTRANKED_WORTH 0.35
#define IDLE_WORTH 0.001

/* Of the effect of each percent of speed-up. */
struct slope {
	double sum, squares, count;
};

cw_plan cw_plan_resume(const struct cw_candidates *candidates)
{
	cw_plan plan = { 0 };

	cw_vec_each(earlier, &candidates->options->history.experiments) {
		uint32_t slot =
			earlier->candidate ? cw_candidates_find(candidates, earlier->candidate) : 0;

		if (slot || !earlier->candidate)
			cw_vec_push(&plan,
			            (struct cw_planned){ slot, earlier->speedup, earlier->round,
			                                 earlier->period_ns });
	}
	return plan;
}

static void find_slopes(const cw_plan *plan, struct slope *slopes)
{
	struct cw_map controls = { 0 };

	cw_vec_each(planned, plan)
		if (planned->speedup && !planned->slot && planned->period_ns)
			cw_map_put(&controls, planned->round, (uintptr_t)planned);
	cw_vec_each(planned, plan) {
		const struct cw_planned *control = cw_map_get_pointer(&controls, planned->round);

		if (!planned->slot || !planned->speedup || !planned->period_ns || !control)
			continue;

		double slope =
			(1 - planned->period_ns / control->period_ns) * 100 / planned->speedup;
		struct slope *own = &slopes[planned->slot - 1];

		*own = (struct slope){ own->sum + slope, own->squares + slope * slope,
			               own->count + 1 };
	}
	cw_map_free(&controls);
}

/* The end of its interval on that side, or of all that is possible. */
static double bound_of(const struct slope *slope, double side)
{
	if (slope->count < 3)
		return side;

	double mean = slope->sum / slope->count;

	return mean + 2 * side *
	                      sqrt(fmax(slope->squares / slope->count - mean * mean, 0) /
	                           (slope->count - 1));
}

struct choice {
	uint32_t counts[CW_MAX_CANDIDATES]; /* of experiments at the round's speed-up */
	uint64_t in_round;
	uint32_t nr_in_round;
	bool has_control;
};

/* One more experiment narrows an interval by about its width over the number so far. */
static uint32_t choose_candidate(const cw_plan *plan, const struct cw_candidates *candidates,
                                 const struct choice *choice, uint64_t recent_ns)
{
	struct slope slopes[CW_MAX_CANDIDATES] = { 0 };
	double best_floor = -1, best_worth = 0;
	uint32_t best = 0;

	find_slopes(plan, slopes);
	for (uint32_t slot = 0; slot < candidates->slots.count; slot++)
		best_floor = fmax(best_floor, bound_of(&slopes[slot], -1));
	for (uint32_t slot = 0; slot < candidates->slots.count; slot++) {
		double worth = fmin(0.02 + 8 * cw_candidates_share(candidates, slot), 1) /
		               pow(1 + choice->counts[slot], 1.5);

		worth *= bound_of(&slopes[slot], 1) < best_floor ? OUTRANKED_WORTH : 1;
		worth *= cw_candidates_unit(candidates, slot)->last_seen_ns < recent_ns ? IDLE_WORTH
		                                                                        : 1;
		if (worth > best_worth && !(choice->in_round >> slot & 1)) {
			best_worth = worth;
			best = slot + 1;
		}
	}
	return best;
}

/* Each pass over the list is in another order. The first begins with the most telling. */
static uint32_t speedup_of_round(const struct cw_causal_options *options, uint32_t round)
{
	const cw_u32_vec *speedups = &options->speedups;
	size_t pass = (round - 1) / speedups->count, first = 0;

	for (size_t i = 1; i < speedups->count; i++)
		if (abs((int)speedups->items[i] - 50) < abs((int)speedups->items[first] - 50))
			first = i;
	first += pass ? cw_hash_u64(options->seed + pass) % speedups->count : 0;

	/* A large prime is a stride that meets every item. */
	return speedups->items[(first + (size_t)(round - 1) * 107) % speedups->count];
}

static struct choice survey(const cw_plan *plan, struct cw_planned round)
{
	struct choice choice = { 0 };

	cw_vec_each(planned, plan) {
		if (planned->speedup != round.speedup)
			continue;
		if (planned->slot)
			choice.counts[planned->slot - 1]++;
		if (planned->round != round.round)
			continue;
		choice.has_control |= !planned->slot;
		choice.nr_in_round += !!planned->slot;
		choice.in_round |= planned->slot ? UINT64_C(1) << (planned->slot - 1) : 0;
	}
	return choice;
}

static size_t round_size(const struct cw_candidates *candidates, uint64_t recent_ns)
{
	size_t nr_active = 0;

	for (uint32_t slot = 0; slot < candidates->slots.count; slot++)
		nr_active += cw_candidates_unit(candidates, slot)->last_seen_ns >= recent_ns;
	return CW_MIN(CW_MAX(nr_active, 1), MAX_ROUND_CANDIDATES);
}

struct cw_planned cw_plan_next(const cw_plan *plan, const struct cw_candidates *candidates,
                               uint64_t recent_ns)
{
	const struct cw_causal_options *options = candidates->options;
	struct cw_planned next = { .round = plan->count ? cw_vec_last(plan)->round : 0 };
	size_t since_baseline = 0, size = round_size(candidates, recent_ns);

	if (!plan->count || !candidates->slots.count || !options->speedups.count)
		return next;
	while (since_baseline < plan->count &&
	       plan->items[plan->count - 1 - since_baseline].speedup)
		since_baseline++;
	next.speedup = cw_vec_last(plan)->speedup;

	struct choice choice = survey(plan, next);

	if (!next.speedup || (choice.has_control && choice.nr_in_round >= size)) {
		if (since_baseline >= BASELINE_INTERVAL - 1 || since_baseline == plan->count)
			return (struct cw_planned){ .round = next.round };
		next.speedup = speedup_of_round(options, ++next.round);
		choice = survey(plan, next);
	}

	/* A run may end early, so the first round begins with a candidate. */
	size_t control_place =
		next.round == 1 ? 1 : cw_hash_u64(~options->seed + next.round) % (size + 1);

	if (choice.has_control || choice.nr_in_round < control_place)
		next.slot = choose_candidate(plan, candidates, &choice, recent_ns);
	return next;
}
