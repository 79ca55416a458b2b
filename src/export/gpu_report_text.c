#include "base/text.h"
#include "export/gpu_report.h"
#include "export/labels.h"
#include "export/text_parts.h"

struct table {
	unsigned categories; /* a bit for each */
	const char *columns, *subject;
	void (*print_columns)(const struct cw_report *report, const struct cw_span_total *span);
};

static const struct cw_trace *trace_of(const struct cw_report *report)
{
	return report->profile->selection->trace;
}

void cw_print_devices(const struct cw_report *report)
{
	for (uint32_t id = 1; id < report->gpu_time->devices.count; id++) {
		const struct cw_device_total *total = &report->gpu_time->devices.items[id];
		const struct cw_device *device = &trace_of(report)->devices.items[id];

		if (!total->nr_operations)
			continue;

		char *label = cw_device_label(trace_of(report), id);

		cw_print(report, CW_PLAIN, "%s: ", label);
		cw_print_name(report, CW_PLAIN, device->name, 0);
		if (device->memory_bytes)
			cw_print(report, CW_PLAIN, " (%s)",
			         cw_text_bytes(device->memory_bytes).text);
		cw_print(report, CW_PLAIN, "%s%s %s, %s in all\n", *device->name ? ", " : "",
		         cw_text_count(total->nr_operations).text,
		         cw_text_plural(total->nr_operations, "operation", "operations"),
		         cw_text_duration(total->total_ns).text);
		free(label);
	}
}

static void print_size(const struct cw_report *report, const uint32_t size[3], int width)
{
	uint64_t product = (uint64_t)size[0] * CW_MAX(size[1], 1) * CW_MAX(size[2], 1);

	cw_print(report, CW_PLAIN, "%*s ", width, product ? cw_text_count(product).text : "");
}

static void print_kernel_columns(const struct cw_report *report, const struct cw_span_total *span)
{
	const struct cw_shape *shape = &trace_of(report)->shapes.items[span->shape];

	print_size(report, shape->grid, 9);
	print_size(report, shape->block, 7);
	cw_print(report, CW_PLAIN, "%4s %9s ",
	         shape->registers ? cw_text_count(shape->registers).text : "",
	         shape->shared_bytes ? cw_text_bytes(shape->shared_bytes).text : "");
}

static void print_copy_columns(const struct cw_report *report, const struct cw_span_total *span)
{
	if (span->bytes && span->durations.total)
		cw_print(report, CW_PLAIN, "%10s %9.2f GB/s ", cw_text_bytes(span->bytes).text,
		         (double)span->bytes / (double)span->durations.total);
	else
		cw_print(report, CW_PLAIN, "%26s", "");
}

static void print_call_columns(const struct cw_report *report, const struct cw_span_total *span)
{
	cw_print(report, CW_PLAIN, "%10s ", span->bytes ? cw_text_bytes(span->bytes).text : "");
}

static void print_table(const struct cw_report *report, const struct cw_group *group,
                        const struct table *table)
{
	size_t count = 0;

	cw_vec_each(entry, &group->spans) {
		struct cw_span_total *span = *entry;
		const struct cw_span_name *name = &trace_of(report)->names.items[span->name];

		if (!(table->categories >> name->category & 1))
			continue;
		if (!count++)
			cw_print_heading(report, "%11s %8s %8s %8s %s  %s", "Count", "Total",
			                 "Mean", "Max", table->columns, table->subject);
		if (count != cw_rows_to_show(report, count))
			continue;
		cw_print(report, CW_PLAIN, "%11s %8s %8s %8s ",
		         cw_text_count(span->durations.count).text,
		         cw_text_duration(span->durations.total).text,
		         cw_text_duration(cw_distribution_mean(&span->durations)).text,
		         cw_text_duration(span->durations.max).text);
		table->print_columns(report, span);
		fputc(' ', report->out);
		cw_print_name(report, CW_PLAIN, name->text, 41 + strlen(table->columns));
		fputc('\n', report->out);
	}
	cw_print_left_out(report, count - cw_rows_to_show(report, count));
}

void cw_print_gpu_spans(const struct cw_report *report, const struct cw_group *group)
{
	static const struct table tables[] = {
		{ 1 << CW_CATEGORY_KERNEL, "   Blocks Threads Regs    Shared", "Kernel",
		  print_kernel_columns },
		{ 1 << CW_CATEGORY_COPY | 1 << CW_CATEGORY_MEMSET, "     Bytes      Bandwidth",
		  "Copy", print_copy_columns },
		{ 1 << CW_CATEGORY_GPU_API | 1 << CW_CATEGORY_BARRIER, " Allocated", "GPU call",
		  print_call_columns },
	};

	for (size_t i = 0; i < CW_COUNT(tables); i++)
		print_table(report, group, &tables[i]);
}

/* As a tree if that is asked for or short, and else by name. */
static void print_regions(const struct cw_report *report, const struct cw_gpu_time *time)
{
	bool is_flat =
		!report->tree && cw_rows_to_show(report, time->regions.count) < time->regions.count;
	cw_tree flat = is_flat ? cw_tree_by_label(&time->regions) : (cw_tree){ 0 };
	uint64_t outside_ns = time->total_ns;
	size_t nr_left_out = 0;

	if (!time->regions.count)
		return;
	cw_print_heading(report, "%11s %8s %8s %7s  %s", "Operations", "GPU time", "Self", "Share",
	                 "Launched in region");
	cw_vec_each(node, is_flat ? &flat : &time->regions) {
		outside_ns -= node->self;
		if (is_flat ? (size_t)(node - flat.items) >= report->max_rows
		            : cw_is_too_slight(report, time->regions.count, node->total,
		                               time->total_ns)) {
			nr_left_out++;
			continue;
		}
		cw_print(report, CW_PLAIN, "%11s %8s %8s %6.1f%%  ",
		         cw_text_count(node->count).text, cw_text_duration(node->total).text,
		         cw_text_duration(node->self).text,
		         cw_percent(node->total, time->total_ns));
		cw_print_branch_name(report, trace_of(report)->names.items[node->label].text,
		                     node->depth, 39);
		fputc('\n', report->out);
	}
	if (outside_ns)
		cw_print(report, CW_DIM, "%11s %8s %8s %6.1f%%  (in no region)\n", "",
		         cw_text_duration(outside_ns).text, "",
		         cw_percent(outside_ns, time->total_ns));
	cw_print_left_out(report, nr_left_out);
	cw_vec_free(&flat);
}

void cw_print_gpu_time(const struct cw_report *report)
{
	const struct cw_gpu_time *time = report->gpu_time;
	struct cw_report weighed = *report;

	weighed.weighs_gpu_time = true;
	if (!report->lines)
		print_regions(report, time);
	if (report->tree)
		cw_print_stack_tree(&weighed, &time->stacks);
	if (report->lines || !report->tree)
		cw_print_left_out(
			report,
			cw_print_hotspots(&weighed, &time->launchers,
		                          report->lines ? CW_BY_LINE : CW_BY_INLINED_FUNCTION));
	if (report->lines && time->total_ns && !time->launchers.nr_samples)
		cw_print(report, CW_DIM, "\nFor GPU time by line, record with --launch-stacks.\n");
}
