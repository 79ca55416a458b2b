#include "export/step_report.h"

#include "base/sort.h"
#include "base/text.h"
#include "export/text_parts.h"

/* The step's length, its parts, what they leave, and the GPU's time. */
#define NR_TIMES 7u

static const struct {
	const char *heading, *key;
} columns[NR_TIMES] = {
	{ "Time", "total_ns" },          { "Data", "data_ns" },
	{ "Forward", "forward_ns" },     { "Backward", "backward_ns" },
	{ "Optimiser", "optimizer_ns" }, { "GIL wait", "gil_wait_ns" },
	{ "GPU work", "gpu_ns" },
};

struct times {
	uint64_t ns[NR_TIMES];
};

static struct times times_of(const struct cw_training_step *step)
{
	const uint64_t *parts = step->parts_ns;
	uint64_t total_ns = step->end_ns - step->start_ns;
	uint64_t rest_ns = cw_excess(total_ns, parts[CW_STEP_DATA] + parts[CW_STEP_BACKWARD] +
	                                               parts[CW_STEP_OPTIMISER]);

	return (struct times){ { total_ns, parts[CW_STEP_DATA], rest_ns, parts[CW_STEP_BACKWARD],
		                 parts[CW_STEP_OPTIMISER], parts[CW_STEP_GIL], step->gpu_ns } };
}

static struct times medians_of(const cw_training_steps *steps)
{
	struct times medians;
	uint64_t *values = cw_alloc(steps->count, sizeof(*values));

	for (size_t column = 0; column < NR_TIMES; column++) {
		for (size_t i = 0; i < steps->count; i++)
			values[i] = times_of(&steps->items[i]).ns[column];
		qsort(values, steps->count, sizeof(*values), cw_compare_u64);
		medians.ns[column] = values[steps->count / 2];
	}
	free(values);
	return medians;
}

static void print_row(const struct cw_report *report, const char *label, struct times times,
                      size_t nr_columns)
{
	cw_print(report, CW_PLAIN, "%11s", label);
	for (size_t column = 0; column < nr_columns; column++)
		cw_print(report, CW_PLAIN, " %9s",
		         times.ns[column] ? cw_text_duration(times.ns[column]).text : "-");
}

void cw_print_steps(const struct cw_report *report)
{
	const struct cw_trace *trace = report->profile->selection->trace;
	const cw_training_steps *steps = report->steps;
	size_t nr_columns = NR_TIMES - (trace->devices.count == 1),
	       shown = cw_rows_to_show(report, steps->count);
	char heading[16 * NR_TIMES], *end = heading;

	if (!steps->count)
		return;
	for (size_t column = 0; column < nr_columns; column++)
		end += snprintf(end, 16, " %9s", columns[column].heading);
	cw_print_heading(report, "%11s%s", "Step", heading);
	print_row(report, "median", medians_of(steps), nr_columns);
	fputc('\n', report->out);
	for (const struct cw_training_step *step = steps->items; step < steps->items + shown;
	     step++) {
		print_row(report, cw_text_count(step->number).text, times_of(step), nr_columns);
		if (steps->items[0].process != cw_vec_last(steps)->process)
			cw_print(report, CW_DIM, "  process %d",
			         trace->processes.items[step->process].pid);
		fputc('\n', report->out);
	}
	cw_print_left_out(report, steps->count - shown);
}

void cw_json_steps(struct cw_json *json, const struct cw_report *report)
{
	const struct cw_trace *trace = report->profile->selection->trace;

	cw_json_open(json, "steps", '[');
	cw_vec_each(step, report->steps) {
		struct times times = times_of(step);

		cw_json_open(json, NULL, '{');
		cw_json_uint(json, "step", step->number);
		cw_json_int(json, "pid", trace->processes.items[step->process].pid);
		cw_json_uint(json, "start_ns", step->start_ns);
		for (size_t column = 0; column < NR_TIMES; column++)
			cw_json_uint(json, columns[column].key, times.ns[column]);
		cw_json_uint(json, "gpu_operations", step->nr_gpu_operations);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
}
