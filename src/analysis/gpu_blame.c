#include "analysis/gpu_blame.h"

#include "base/text.h"

static bool is_own_code(const struct cw_span_name *name)
{
	return name->category == CW_CATEGORY_PYTHON && strstr(name->text, ".py(") &&
	       !cw_text_starts_with(name->text, "torch/") && !strstr(name->text, "/torch/");
}

void cw_blamer_init(struct cw_blamer *blamer, const struct cw_activity *activity)
{
	const struct cw_trace *trace = activity->trace;

	*blamer = (struct cw_blamer){ activity, cw_alloc(trace->names.count, sizeof(bool)) };
	for (size_t id = 1; id < trace->names.count; id++)
		blamer->is_own_code[id] = is_own_code(&trace->names.items[id]);
	cw_host_samples_load(&blamer->samples, activity);
}

void cw_blamer_free(struct cw_blamer *blamer)
{
	cw_host_samples_free(&blamer->samples);
	free(blamer->is_own_code);
}

void cw_blame_add(struct cw_map *map, uint32_t key, uint64_t weight)
{
	if (key && weight)
		cw_map_add(map, key, weight);
}

static void add_samples(const struct cw_blamer *blamer, struct cw_gap_total *total, uint32_t step,
                        struct cw_interval time)
{
	const struct cw_host_sample *first = cw_host_samples_of(&blamer->samples, step);
	struct {
		const struct cw_host_sample *items;
		size_t count;
	} own = { first, (size_t)(cw_host_samples_of(&blamer->samples, step + 1) - first) };

	for (size_t i = time.first ? cw_vec_count_up_to(&own, ns, time.first - 1) : 0;
	     i < own.count && own.items[i].ns < time.last; i++)
		cw_blame_add(&total->stacks, own.items[i].stack,
		             own.items[i].weight * blamer->activity->trace->sampling.period_ns);
}

/* The innermost Python function outside PyTorch, where the input has those; else the innermost. */
static uint32_t region_of(const struct cw_blamer *blamer, uint32_t path)
{
	const struct cw_branch *branches = blamer->activity->paths.branches.items;

	for (uint32_t id = path; id; id = branches[id].parent)
		if (blamer->is_own_code[branches[id].node.label])
			return branches[id].node.label;
	return branches[path].node.label;
}

/* Without launch stacks, the samples that fell into such calls say who made them. */
void cw_blame_call(const struct cw_blamer *blamer, struct cw_gap_total *total,
                   const struct cw_call *call, uint64_t ns)
{
	cw_blame_add(&total->regions, region_of(blamer, call->path), ns);
	if (call->stack)
		cw_blame_add(&total->stacks, call->stack, ns);
	else if (call->step && blamer->samples.rows.count)
		add_samples(blamer, total, call->step, (struct cw_interval){ 0, UINT64_MAX });
}

void cw_blame_thread(const struct cw_blamer *blamer, struct cw_gap_total *total,
                     const struct cw_thread_steps *thread, struct cw_interval time)
{
	const struct cw_activity *activity = blamer->activity;
	const struct cw_thread_steps *main_thread = cw_activity_main_thread(
		activity, activity->trace->tracks.items[thread->track].process);

	for (uint32_t id = cw_activity_step_at(activity, thread, time.first);
	     time.first < time.last; id++) {
		const struct cw_step *step = &activity->steps.items[id];
		struct cw_interval part = { time.first, time.last };

		if (id < thread->last)
			part.last = CW_MIN(step[1].start_ns, time.last);
		time.first = part.last;
		if (thread->is_delegate && main_thread && !step->path && !step->call) {
			cw_blame_thread(blamer, total, main_thread, part);
			continue;
		}
		cw_blame_add(&total->names, activity->calls.items[step->call].name,
		             part.last - part.first);
		if (!step->call)
			cw_blame_add(&total->regions, region_of(blamer, step->path),
			             part.last - part.first);
		add_samples(blamer, total, id, part);
	}
}
