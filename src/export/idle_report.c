#include "export/idle_report.h"

#include "base/text.h"
#include "export/labels.h"
#include "export/text_parts.h"

#define MAX_HOST_ROWS 8u

static const struct {
	const char *key, *text;
} causes[CW_NR_IDLE_CAUSES] = {
	[CW_IDLE_LATE_LAUNCH] = { "late_launch_ns", "the host launched late" },
	[CW_IDLE_SYNCHRONISATION] = { "synchronisation_ns",
	                              "the host was still in a synchronisation" },
	[CW_IDLE_COPY] = { "copy_ns", "a copy or memset" },
	[CW_IDLE_OTHER_QUEUE] = { "other_queue_ns", "a wait for another queue" },
	[CW_IDLE_LATENCY] = { "latency_ns", "launch latency" },
	[CW_IDLE_UNKNOWN] = { "unknown_ns", "unknown: the input lacks the next kernel's launch" },
};

static void print_late_rows(const struct cw_report *report, const struct cw_trace *trace,
                            const struct cw_device_idle *device)
{
	size_t shown = report->max_rows ? CW_MIN(device->late_in.count, MAX_HOST_ROWS)
	                                : device->late_in.count;

	for (size_t i = 0; i < shown; i++) {
		const struct cw_share *share = &device->late_in.items[i];
		char *label = cw_share_label(trace, share);

		cw_print(report, CW_DIM, "%8.1f%% %9s    in ",
		         cw_percent(share->ns, device->idle_ns), cw_text_duration(share->ns).text);
		cw_print_name(report, CW_PLAIN, label, 26);
		fputc('\n', report->out);
		free(label);
	}
}

static void print_causes(const struct cw_report *report, const struct cw_trace *trace,
                         const struct cw_device_idle *device)
{
	unsigned printed = 0;

	for (;;) {
		size_t most = CW_NR_IDLE_CAUSES;

		for (size_t cause = 0; cause < CW_NR_IDLE_CAUSES; cause++)
			if (!(printed >> cause & 1) && device->cause_ns[cause] &&
			    (most == CW_NR_IDLE_CAUSES ||
			     device->cause_ns[cause] > device->cause_ns[most]))
				most = cause;
		if (most == CW_NR_IDLE_CAUSES)
			return;
		printed |= 1u << most;
		cw_print(report, CW_PLAIN, "%8.1f%% %9s  %s\n",
		         cw_percent(device->cause_ns[most], device->idle_ns),
		         cw_text_duration(device->cause_ns[most]).text, causes[most].text);
		if (most == CW_IDLE_LATE_LAUNCH)
			print_late_rows(report, trace, device);
	}
}

static void print_overlap(const struct cw_report *report, const char *what, uint64_t ns,
                          uint64_t hidden_ns)
{
	if (ns)
		cw_print(report, CW_PLAIN, "%s took %s, of which %.1f%% overlapped compute\n", what,
		         cw_text_duration(ns).text, cw_percent(hidden_ns, ns));
}

static void print_device(const struct cw_report *report, const struct cw_idle *idle,
                         const struct cw_device_idle *device)
{
	char *label = cw_device_label(idle->trace, device->device);

	cw_print_heading(report,
	                 "%s ran no kernel for %s, %.1f%% of the time from its first to its last",
	                 label, cw_text_duration(device->idle_ns).text,
	                 cw_percent(device->idle_ns, device->span_ns));
	if (idle->has_launches)
		print_causes(report, idle->trace, device);
	else if (device->idle_ns)
		cw_print(report, CW_DIM, "The input has no launch calls, so it cannot tell why.\n");
	print_overlap(report, "Copies", device->copy_ns, device->hidden_copy_ns);
	print_overlap(report, "Communication", device->communication_ns,
	              device->hidden_communication_ns);
	free(label);
}

static void print_collectives(const struct cw_report *report, const struct cw_idle *idle)
{
	cw_print_heading(report, "%9s %9s %9s  %-16s %s", "Count", "Waiting", "Transfer",
	                 "Mostly last", "Collective, summed over the GPUs");
	cw_vec_each(total, &idle->collectives) {
		char *label =
			total->straggler ? cw_device_label(idle->trace, total->straggler) : NULL;

		cw_print(report, CW_PLAIN, "%9s %9s %9s  %-16s ", cw_text_count(total->count).text,
		         cw_text_duration(total->waited_ns).text,
		         cw_text_duration(total->transfer_ns).text, label ? label : "");
		cw_print_name(report, CW_PLAIN, idle->trace->names.items[total->name].text, 48);
		fputc('\n', report->out);
		free(label);
	}
	cw_vec_each(device, &idle->devices) {
		if (device->device != idle->straggler)
			continue;

		char *label = cw_device_label(idle->trace, device->device);

		cw_print(report, CW_BOLD, "The straggler is %s", label);
		cw_print(report, CW_PLAIN,
		         ": it came last to %s of %s, and the others waited %s for it\n",
		         cw_text_count(device->nr_last).text,
		         cw_text_count(device->nr_collectives).text,
		         cw_text_duration(device->caused_ns).text);
		free(label);
	}
	if (idle->nr_unmatched)
		cw_print(report, CW_WARNING,
		         "Note: %s of their kernels have no partner. If the traces began at "
		         "different "
		         "collectives, the rest are matched wrongly\n",
		         cw_text_count(idle->nr_unmatched).text);
}

void cw_print_idle(const struct cw_report *report, const struct cw_idle *idle)
{
	cw_vec_each(device, &idle->devices)
		if (device->span_ns)
			print_device(report, idle, device);
	if (idle->collectives.count)
		print_collectives(report, idle);
}

static void write_device_name(struct cw_json *json, const char *key, const struct cw_trace *trace,
                              uint32_t id)
{
	if (!id) {
		cw_json_optional(json, key, -1);
		return;
	}
	cw_json_open(json, key, '{');
	cw_json_optional(json, "rank", trace->devices.items[id].rank);
	cw_json_uint(json, "number", trace->devices.items[id].number);
	cw_json_close(json, '}');
}

static void write_device(struct cw_json *json, const struct cw_trace *trace,
                         const struct cw_device_idle *device)
{
	const struct {
		const char *key;
		uint64_t value;
	} figures[] = {
		{ "span_ns", device->span_ns },
		{ "idle_ns", device->idle_ns },
		{ "compute_ns", device->compute_ns },
		{ "copy_ns", device->copy_ns },
		{ "overlapped_copy_ns", device->hidden_copy_ns },
		{ "communication_ns", device->communication_ns },
		{ "overlapped_communication_ns", device->hidden_communication_ns },
		{ "collectives", device->nr_collectives },
		{ "came_last", device->nr_last },
		{ "waiting_ns", device->waited_ns },
		{ "transfer_ns", device->transfer_ns },
		{ "kept_waiting_ns", device->caused_ns },
	};

	cw_json_open(json, NULL, '{');
	write_device_name(json, "device", trace, device->device);
	for (size_t i = 0; i < CW_COUNT(figures); i++)
		cw_json_uint(json, figures[i].key, figures[i].value);
	cw_json_open(json, "causes", '{');
	for (size_t cause = 0; cause < CW_NR_IDLE_CAUSES; cause++)
		cw_json_uint(json, causes[cause].key, device->cause_ns[cause]);
	cw_json_close(json, '}');
	cw_json_open(json, "late_in", '[');
	cw_vec_each(share, &device->late_in) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "span", trace->names.items[share->name].text);
		cw_json_text(json, "function",
		             share->function ? trace->functions.items[share->function].name : "");
		cw_json_uint(json, "total_ns", share->ns);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	cw_json_close(json, '}');
}

void cw_json_idle(struct cw_json *json, const struct cw_idle *idle)
{
	cw_json_open(json, "idle", '[');
	cw_vec_each(device, &idle->devices)
		write_device(json, idle->trace, device);
	cw_json_close(json, ']');
	cw_json_open(json, "collectives", '[');
	cw_vec_each(total, &idle->collectives) {
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", idle->trace->names.items[total->name].text);
		cw_json_uint(json, "count", total->count);
		cw_json_uint(json, "waiting_ns", total->waited_ns);
		cw_json_uint(json, "transfer_ns", total->transfer_ns);
		write_device_name(json, "straggler", idle->trace, total->straggler);
		cw_json_close(json, '}');
	}
	cw_json_close(json, ']');
	write_device_name(json, "straggler", idle->trace, idle->straggler);
}
