#include "analysis/training_steps.h"

#include "analysis/activity.h"
#include "base/text.h"
#include "format/python_settings.h"

#define PROFILER_STEP "ProfilerStep#"

/* What a name stands for, besides an enum cw_step_part. */
enum { ROLE_STEP = CW_NR_STEP_PARTS, ROLE_PROFILER_STEP, ROLE_NONE, NR_ROLES };

struct finder {
	struct cw_sink sink;
	const struct cw_trace *trace;
	cw_training_steps *steps;
	uint8_t *roles; /* by name */
	uint8_t step_role;
};

static uint8_t role_of(const struct cw_span_name *name)
{
	static const char *const prefixes[] = { [CW_STEP_DATA] = CW_TORCH_DATA_LABEL,
		                                [CW_STEP_BACKWARD] = CW_TORCH_BACKWARD_NAME,
		                                [CW_STEP_OPTIMISER] = CW_TORCH_OPTIMISER_LABEL,
		                                [CW_STEP_GIL] = CW_GIL_WAIT_NAME,
		                                [ROLE_PROFILER_STEP] = PROFILER_STEP };

	if (name->category == CW_CATEGORY_REGION && !strcmp(name->text, CW_STEP_NAME))
		return ROLE_STEP;
	for (size_t role = 0; role < CW_COUNT(prefixes); role++)
		if (prefixes[role] && cw_text_starts_with(name->text, prefixes[role]))
			return (uint8_t)role;
	return ROLE_NONE;
}

/* torch.profiler repeats labels on the device's queues. */
static uint8_t role_on_host(const struct finder *finder, const struct cw_span *span)
{
	return finder->trace->tracks.items[span->track].kind == CW_TRACK_QUEUE
	               ? ROLE_NONE
	               : finder->roles[span->name];
}

/* UINT64_MAX if it does not say. */
static uint64_t number_of(const struct finder *finder, const struct cw_span *span)
{
	struct cw_annotation_view view;

	if (finder->step_role == ROLE_PROFILER_STEP)
		return strtoull(finder->trace->names.items[span->name].text + strlen(PROFILER_STEP),
		                NULL, 10);
	for (struct cw_cursor in = cw_annotations_of(span); cw_annotation_next(&in, &view);)
		if (view.type == CW_VALUE_INTEGER &&
		    cw_cursor_left(&view.key) == strlen(CW_STEP_NUMBER) &&
		    !memcmp(view.key.at, CW_STEP_NUMBER, strlen(CW_STEP_NUMBER)))
			return (uint64_t)view.integer;
	return UINT64_MAX;
}

static void gather_steps(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct finder *finder = (struct finder *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++)
		if (role_on_host(finder, span) == finder->step_role)
			cw_vec_push(finder->steps,
			            (struct cw_training_step){
					    span->start_ns, span->end_ns, number_of(finder, span),
					    finder->trace->tracks.items[span->track].process });
}

static int compare_steps(const void *left, const void *right)
{
	const struct cw_training_step *a = left, *b = right;

	return a->process != b->process ? CW_ORDER(a->process, b->process)
	                                : CW_ORDER(a->start_ns, b->start_ns);
}

/* NULL if the process was in none. */
static struct cw_training_step *step_at(const cw_training_steps *steps, uint32_t process,
                                        uint64_t ns)
{
	const struct cw_training_step moment = { .start_ns = ns, .process = process };
	size_t low = 0, high = steps->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_steps(&steps->items[middle], &moment) <= 0)
			low = middle + 1;
		else
			high = middle;
	}

	struct cw_training_step *step = low ? &steps->items[low - 1] : NULL;

	return step && step->process == process && ns < step->end_ns ? step : NULL;
}

static void add_parts(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	const struct finder *finder = (struct finder *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++) {
		uint8_t role = role_on_host(finder, span);

		/* One optimiser may wrap another. */
		if (role >= CW_NR_STEP_PARTS || finder->roles[span->parent] == role)
			continue;

		struct cw_training_step *step =
			step_at(finder->steps, finder->trace->tracks.items[span->track].process,
		                span->start_ns);

		if (step)
			step->parts_ns[role] += span->end_ns - span->start_ns;
	}
}

static int add_gpu_work(const cw_training_steps *steps, const struct cw_selection *selection,
                        struct cw_error *error)
{
	struct cw_activity activity;
	int result = cw_activity_load(&activity, selection, error);

	for (size_t id = 1; id < activity.operations.count; id++) {
		const struct cw_operation *operation = &activity.operations.items[id];
		uint64_t ns = operation->call ? activity.calls.items[operation->call].start_ns
		                              : operation->start_ns;
		struct cw_training_step *step =
			step_at(steps, cw_operation_track(&activity, operation)->process, ns);

		if (step && cw_category_is_gpu_work(cw_operation_category(&activity, operation))) {
			step->gpu_ns += operation->end_ns - operation->start_ns;
			step->nr_gpu_operations++;
		}
	}
	cw_activity_free(&activity);
	return result;
}

static void order_steps(cw_training_steps *steps)
{
	cw_vec_sort(steps, compare_steps);
	cw_vec_each(step, steps)
		if (step->number == UINT64_MAX)
			step->number = step > steps->items && step[-1].process == step->process
			                       ? step[-1].number + 1
			                       : 1;
}

int cw_training_steps_find(cw_training_steps *steps, const struct cw_selection *selection,
                           struct cw_error *error)
{
	const struct cw_trace *trace = selection->trace;
	struct finder finder = { { gather_steps }, trace, steps, cw_alloc(trace->names.count, 1) };
	struct cw_sink *sink = &finder.sink;
	bool has_role[NR_ROLES] = { false };

	*steps = (cw_training_steps){ 0 };
	for (size_t id = 0; id < trace->names.count; id++)
		has_role[finder.roles[id] = role_of(&trace->names.items[id])] = true;
	finder.step_role = has_role[ROLE_PROFILER_STEP] ? ROLE_PROFILER_STEP : ROLE_STEP;
	if (has_role[CW_STEP_OPTIMISER] && has_role[finder.step_role]) {
		cw_selection_read(selection, &sink, 1);
		order_steps(steps);
		sink->spans = add_parts;
		cw_selection_read(selection, &sink, 1);
	}
	free(finder.roles);
	return steps->count && trace->devices.count > 1 ? add_gpu_work(steps, selection, error) : 0;
}
