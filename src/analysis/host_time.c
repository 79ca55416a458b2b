#include "analysis/host_time.h"

struct loader {
	struct cw_sink sink;
	struct cw_host_samples *samples;
	const struct cw_activity *activity;
	struct cw_map threads; /* by track */
};

static void add_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct loader *loader = (struct loader *)sink;
	const struct cw_trace *trace = loader->activity->trace;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++) {
		const struct cw_thread_steps *thread =
			cw_map_get_pointer(&loader->threads, sample->track);
		enum cw_marker marker = cw_stack_function(trace, sample->stack)->marker;

		if (thread && marker != CW_MARKER_STARTUP && marker != CW_MARKER_UNSAMPLED &&
		    sample->ns >= loader->activity->steps.items[thread->first].start_ns)
			cw_rows_push(
				&loader->samples->rows,
				(struct cw_host_sample){
					sample->ns,
					cw_activity_step_at(loader->activity, thread, sample->ns),
					sample->stack, (uint32_t)sample->weight });
	}
}

static int compare_samples(const void *left, const void *right)
{
	const struct cw_host_sample *a = left, *b = right;

	return a->step != b->step ? CW_ORDER(a->step, b->step) : CW_ORDER(a->ns, b->ns);
}

void cw_host_samples_load(struct cw_host_samples *samples, const struct cw_activity *activity)
{
	struct loader loader = { { .samples = add_samples }, samples, activity };

	*samples = (struct cw_host_samples){ .callers.trace = activity->selection->trace };
	cw_rows_reset(&samples->rows, 0);
	cw_vec_each(thread, &activity->threads)
		cw_map_put(&loader.threads, thread->track, (uintptr_t)thread);
	if (activity->trace->sampling.period_ns)
		cw_selection_read(activity->selection, &(struct cw_sink *){ &loader.sink }, 1);
	cw_vec_sort(&samples->rows, compare_samples);
	cw_map_free(&loader.threads);
}

void cw_host_samples_free(struct cw_host_samples *samples)
{
	cw_rows_free(&samples->rows);
	cw_callers_free(&samples->callers);
}

const struct cw_host_sample *cw_host_samples_of(const struct cw_host_samples *samples,
                                                uint32_t step)
{
	return samples->rows.items +
	       (step ? cw_vec_count_up_to(&samples->rows, step, step - 1) : 0);
}

void cw_tally_add(struct cw_tally *tally, uint32_t name, uint64_t ns)
{
	if (ns)
		cw_map_add(&tally->ns_by_name, name, ns);
}

void cw_tally_add_step(struct cw_tally *tally, const struct cw_activity *activity,
                       struct cw_host_samples *samples, uint32_t id, struct cw_interval time,
                       uint64_t ns)
{
	const struct cw_step *step = &activity->steps.items[id];
	uint32_t name = step->call ? activity->calls.items[step->call].name
	                           : activity->paths.branches.items[step->path].node.label;

	cw_tally_add(tally, name, ns);
	if (step->call || !ns)
		return;

	struct {
		const struct cw_host_sample *items;
		size_t count;
	} own = { cw_host_samples_of(samples, id) };

	own.count = (size_t)(cw_host_samples_of(samples, id + 1) - own.items);
	for (size_t i = time.first ? cw_vec_count_up_to(&own, ns, time.first - 1) : 0;
	     i < own.count && own.items[i].ns < time.last; i++)
		cw_map_add(
			&tally->weights,
			cw_map_key(name, cw_caller_function(&samples->callers, own.items[i].stack)),
			own.items[i].weight);
}

static int compare_shares(const void *left, const void *right)
{
	const struct cw_share *a = left, *b = right;

	return a->ns != b->ns ? CW_ORDER(b->ns, a->ns)
	                      : CW_ORDER(cw_map_key(a->name, a->function),
	                                 cw_map_key(b->name, b->function));
}

void cw_shares_sort(cw_share_vec *shares)
{
	cw_vec_sort(shares, compare_shares);
}

cw_share_vec cw_tally_finish(struct cw_tally *tally, const struct cw_trace *trace,
                             bool splits_spans)
{
	struct cw_map sampled_ns = { 0 }, split_ns = { 0 };
	uint64_t period_ns = trace->sampling.period_ns;
	const struct cw_map_slot *slot;
	cw_share_vec shares = { 0 };

	for (size_t position = 0; (slot = cw_map_next(&tally->weights, &position));)
		cw_map_add(&sampled_ns, slot->key >> 32, slot->value * period_ns);
	for (size_t position = 0; (slot = cw_map_next(&tally->weights, &position));) {
		struct cw_share share = { (uint32_t)(slot->key >> 32), (uint32_t)slot->key };
		uint64_t whole_ns = cw_map_get(&tally->ns_by_name, share.name);

		if (!whole_ns)
			continue;
		/* Where the samples fall short of the whole, the thread did not run. */
		share.ns = (uint64_t)((cw_u128)slot->value * period_ns * whole_ns /
		                      CW_MAX(whole_ns, cw_map_get(&sampled_ns, share.name)));
		if (share.function && share.ns && (splits_spans || !share.name)) {
			cw_map_add(&split_ns, share.name, share.ns);
			cw_vec_push(&shares, share);
		}
	}
	for (size_t position = 0; (slot = cw_map_next(&tally->ns_by_name, &position));)
		if (slot->value > cw_map_get(&split_ns, slot->key))
			cw_vec_push(&shares,
			            (struct cw_share){ (uint32_t)slot->key, 0,
			                               slot->value -
			                                       cw_map_get(&split_ns, slot->key) });
	cw_shares_sort(&shares);
	cw_map_free(&sampled_ns);
	cw_map_free(&split_ns);
	cw_map_free(&tally->ns_by_name);
	cw_map_free(&tally->weights);
	return shares;
}
