#include "analysis/distortion.h"

#include "format/traced_function.h"

/* A call that takes less than this many times the cost of timing it is measured poorly. */
#define DISTORTED_BELOW 4u

/* The least, since whatever disturbs a measurement adds to it. */
static uint64_t cost_of_call(const struct cw_trace *trace)
{
	uint64_t least_ns = 0;

	cw_vec_each(fact, &trace->facts) {
		uint64_t ns = strcmp(fact->key, CW_CALL_COST_FACT) != 0
		                      ? 0
		                      : (uint32_t)strtoul(fact->text, NULL, 10);

		if (ns && (!least_ns || ns < least_ns))
			least_ns = ns;
	}
	return least_ns;
}

static struct cw_function_cost *row_of(struct cw_distortion *distortion, struct cw_intern *names,
                                       const char *name)
{
	bool is_new;
	uint32_t id = cw_intern_text(names, name, &is_new);

	if (is_new)
		cw_vec_push(&distortion->functions, (struct cw_function_cost){ name });
	return &distortion->functions.items[id - 1];
}

static void add_counts(struct cw_distortion *distortion, struct cw_intern *names,
                       const struct cw_trace *trace)
{
	const struct cw_counted_code *code = &trace->counted;
	struct cw_map functions = { 0 };

	cw_vec_each(function, &code->functions)
		if (function->counting == CW_COUNTING_CALLS && function->nr_blocks)
			cw_map_put(&functions, function->first_block, function->function);
	cw_vec_each(count, &code->counts) {
		uint64_t function = cw_map_get(&functions, count->block);

		if (function) {
			row_of(distortion, names, trace->functions.items[function].name)
				->nr_counted += count->count;
			distortion->nr_counted += count->count;
		}
	}
	cw_map_free(&functions);
}

static int by_calls(const void *left, const void *right)
{
	const struct cw_function_cost *a = left, *b = right;
	int order = CW_ORDER(b->nr_timed + b->nr_counted, a->nr_timed + a->nr_counted);

	return order ? order : strcmp(a->name, b->name);
}

struct cw_distortion cw_distortion_of(const struct cw_profile *profile)
{
	const struct cw_trace *trace = profile->selection->trace;
	struct cw_distortion distortion = { cost_of_call(trace) };
	struct cw_intern names = { 0 };

	if (!distortion.call_cost_ns)
		return distortion;
	cw_vec_each(span, &profile->whole.spans) {
		const struct cw_span_name *name = &trace->names.items[(*span)->name];

		if (name->category != CW_CATEGORY_FUNCTION)
			continue;

		struct cw_function_cost *row = row_of(&distortion, &names, name->text);

		row->nr_timed = (*span)->durations.count;
		row->distortion_ns = row->nr_timed * distortion.call_cost_ns;
		row->is_distorted = cw_distribution_percentile(&(*span)->durations, 50) <
		                    DISTORTED_BELOW * distortion.call_cost_ns;
		distortion.nr_timed += row->nr_timed;
		distortion.distortion_ns += row->distortion_ns;
	}
	add_counts(&distortion, &names, trace);
	cw_vec_each(process, &trace->processes)
		distortion.cpu_ns += process->cpu_ns;
	cw_vec_sort(&distortion.functions, by_calls);
	cw_intern_free(&names);
	return distortion;
}
