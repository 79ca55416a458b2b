/* rpt's --gui_trace: a process for each resource, and a thread for each of its queues. */
#include "export/chrome_events.h"
#include "export/timeline_report.h"

/* In DATA, the queues of all devices meet. Those whose number is taken get one from here on. */
#define FIRST_INVENTED_TID (UINT64_C(1) << 30)

struct writer {
	const struct cw_timeline_report *report;
	struct cw_json json;
	struct cw_map tids,
		taken_tids; /* by pid and track, and by pid and tid; values are 1 more */
	uint64_t origin_ns;
};

static uint32_t pid_of(const struct writer *writer, const struct cw_resource *resource)
{
	return (uint32_t)(resource - writer->report->timeline->resources.items) + 1;
}

static uint64_t tid_of(struct writer *writer, uint32_t pid, uint32_t track)
{
	uint64_t known = cw_map_get(&writer->tids, cw_map_key(pid, track));

	if (known)
		return known - 1;

	uint32_t queue = writer->report->timeline->trace->tracks.items[track].number;
	uint64_t tid = cw_map_get(&writer->taken_tids, cw_map_key(pid, queue))
	                       ? FIRST_INVENTED_TID + track
	                       : queue;
	char label[32];

	cw_map_put(&writer->taken_tids, cw_map_key(pid, queue), 1);
	cw_map_put(&writer->tids, cw_map_key(pid, track), tid + 1);
	snprintf(label, sizeof(label), "stream:%u", queue);
	cw_chrome_label(&writer->json, "thread_name", pid, tid, label);
	return tid;
}

static void write_step(void *context, const struct cw_timeline_step *step)
{
	struct writer *writer = context;
	const struct cw_timeline_operation *operation = step->operation;
	const struct cw_trace *trace = writer->report->timeline->trace;
	const struct cw_track *queue = &trace->tracks.items[operation->track];
	const struct cw_span_name *name = &trace->names.items[operation->name];
	uint32_t pid = pid_of(writer, step->resource);
	struct cw_json *json = &writer->json;
	char id[40];

	if (!cw_timeline_shows(writer->report, step->resource))
		return;
	snprintf(id, sizeof(id), "%u.%u.%u", trace->devices.items[queue->device].number,
	         queue->number, operation->number);
	cw_chrome_begin_event(json, "X", name->text, pid, tid_of(writer, pid, operation->track));
	cw_json_text(json, "cat", cw_category_name(name->category));
	cw_json_thousandths(json, "ts", writer->origin_ns + operation->start_ns);
	cw_json_thousandths(json, "dur", operation->end_ns - operation->start_ns);
	cw_json_open(json, "args", '{');
	cw_json_text(json, "dev.queue.op", id);
	cw_json_thousandths(json, "stop", writer->origin_ns + operation->end_ns);
	cw_json_uint(json, "device", trace->devices.items[queue->device].number);
	cw_json_close(json, '}');
	cw_json_close(json, '}');
}

int cw_timeline_chrome(const struct cw_timeline_report *report, FILE *out, struct cw_error *error)
{
	const struct cw_trace *trace = report->timeline->trace;
	/* Viewers read doubles, which blur microseconds since 1970. */
	struct writer writer = { report,
		                 { .out = out, .break_depth = 2 },
		                 .origin_ns = trace->realtime_ns ? 0 : trace->origin_ns };

	cw_json_open(&writer.json, NULL, '{');
	cw_json_open(&writer.json, "traceEvents", '[');
	cw_vec_each(resource, &report->timeline->resources)
		if (cw_timeline_shows(report, resource))
			cw_chrome_label(&writer.json, "process_name", pid_of(&writer, resource), 0,
			                resource->name);

	int result = cw_timeline_replay(report->timeline, write_step, &writer, error);

	cw_json_close(&writer.json, ']');
	cw_json_text(&writer.json, "displayTimeUnit", "ns");
	cw_json_close(&writer.json, '}');
	cw_map_free(&writer.tids);
	cw_map_free(&writer.taken_tids);
	return result;
}
