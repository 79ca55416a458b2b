#include "analysis/function_share.h"

#define LONG_STEP_PERIODS 8u

static uint64_t pool_of(const struct cw_graph *graph, uint32_t id)
{
	const struct cw_activity *activity = &graph->activity;
	const struct cw_step *step = &activity->steps.items[id],
			     *next = step + (id + 1 < activity->steps.count);

	if (graph->nodes.items[id].own_ns >=
	    LONG_STEP_PERIODS * activity->trace->sampling.period_ns)
		return id;
	return cw_hash_u64(cw_map_key(step->path, next->path) ^
	                   cw_hash_u64(cw_map_key(activity->calls.items[step->call].name,
	                                          activity->calls.items[next->call].name))) |
	       UINT64_C(1) << 63;
}

static double remaining_of_stack(const struct cw_trace *trace, uint32_t stack,
                                 const struct cw_speedup *speedups, size_t count,
                                 cw_u32_vec *frames)
{
	double remaining = 1;

	cw_stack_frames(trace, stack, frames);
	for (const struct cw_speedup *speedup = speedups; speedup < speedups + count; speedup++) {
		cw_vec_each(frame, frames) {
			if (speedup->functions &&
			    speedup->functions[trace->frames.items[*frame].function]) {
				remaining *= speedup->remaining;
				break;
			}
		}
	}
	return remaining;
}

void cw_function_shares_find(struct cw_function_shares *shares, struct cw_graph *graph,
                             const struct cw_speedup *speedups, size_t count)
{
	const struct cw_trace *trace = graph->activity.trace;
	struct cw_map sampled_ns = { 0 };
	cw_u32_vec frames = { 0 };
	bool any = false;

	*shares = (struct cw_function_shares){ graph };
	for (size_t i = 0; i < count; i++)
		any |= speedups[i].functions != NULL;
	if (!any)
		return;
	cw_vec_each(sample, &graph->samples.rows) {
		uint64_t pool = pool_of(graph, sample->step),
			 ns = sample->weight * trace->sampling.period_ns;
		double saved =
			1 - remaining_of_stack(trace, sample->stack, speedups, count, &frames);

		cw_map_add(&sampled_ns, pool, ns);
		if ((double)ns * saved >= 1)
			cw_map_add(&shares->saved_ns, pool, (uint64_t)((double)ns * saved));
	}
	for (uint32_t id = 1; id < graph->activity.steps.count; id++)
		if (graph->nodes.items[id].own_ns &&
		    cw_map_get(&shares->saved_ns, pool_of(graph, id)))
			cw_map_add(&shares->total_ns, pool_of(graph, id),
			           graph->nodes.items[id].own_ns);

	const struct cw_map_slot *slot;

	/* By chance, or as a call spins while it waits, samples can stand for more than there was.
	 */
	for (size_t position = 0; (slot = cw_map_next(&shares->saved_ns, &position));)
		cw_map_put(&shares->total_ns, slot->key,
		           CW_MAX(cw_map_get(&shares->total_ns, slot->key),
		                  cw_map_get(&sampled_ns, slot->key)));
	cw_map_free(&sampled_ns);
	cw_vec_free(&frames);
}

double cw_function_shares_remaining(const struct cw_function_shares *shares, uint32_t node)
{
	if (!shares->saved_ns.count || node >= shares->graph->activity.steps.count)
		return 1;

	uint64_t pool = pool_of(shares->graph, node),
		 saved_ns = cw_map_get(&shares->saved_ns, pool);

	return saved_ns ? 1 - (double)saved_ns / (double)cw_map_get(&shares->total_ns, pool) : 1;
}

void cw_function_shares_free(struct cw_function_shares *shares)
{
	cw_map_free(&shares->saved_ns);
	cw_map_free(&shares->total_ns);
}
