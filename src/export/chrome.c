/* Chrome's trace event JSON. Times are microseconds, exact to the nanosecond. */
#include <math.h>

#include "analysis/arrows.h"
#include "analysis/ordered_spans.h"
#include "export/chrome_events.h"
#include "export/export.h"
#include "export/gpu_report.h"
#include "export/json_parts.h"
#include "export/labels.h"

/* Lanes that are no real thread get thread ids from here on, above any that Linux gives. */
#define FIRST_INVENTED_TID 10000000u

struct chrome {
	const struct cw_trace *trace;
	struct cw_json json;
	struct cw_map invented_tids;
};

struct span_writer {
	struct cw_span_visitor visitor;
	struct chrome *file;
};

struct event_writer {
	struct cw_sink sink;
	struct chrome *file;
};

static int pid_of(const struct chrome *file, uint32_t track)
{
	return file->trace->processes.items[file->trace->tracks.items[track].process].pid;
}

/* Frees `label`. */
static void write_label(struct cw_json *json, const char *what, int pid, uint64_t tid, char *label)
{
	cw_chrome_label(json, what, pid, tid, label);
	free(label);
}

static uint64_t tid_of(struct chrome *file, uint32_t id, uint32_t lane)
{
	const struct cw_track *track = &file->trace->tracks.items[id];

	if (track->kind == CW_TRACK_THREAD && !lane)
		return track->number;

	uint64_t tid = cw_map_get(&file->invented_tids, cw_map_key(id, lane));

	if (!tid) {
		tid = FIRST_INVENTED_TID + file->invented_tids.count;
		cw_map_put(&file->invented_tids, cw_map_key(id, lane), tid);
		write_label(&file->json, "thread_name", pid_of(file, id), tid,
		            cw_track_label(file->trace, id, lane));
	}
	return tid;
}

static void write_arguments(struct cw_json *json, const struct cw_trace *trace,
                            const struct cw_span *span)
{
	const struct cw_track *track = &trace->tracks.items[span->track];

	cw_json_open(json, "args", '{');
	if (span->correlation)
		cw_json_uint(json, "correlation", span->correlation);
	if (track->kind == CW_TRACK_QUEUE) {
		cw_json_uint(json, "device", trace->devices.items[track->device].number);
		cw_json_uint(json, "stream", track->number);
	}
	cw_json_gpu_span(json, trace, span->bytes, span->shape);
	cw_json_annotations(json, span->annotations);
	cw_json_close(json, '}');
}

/* One end of an arrow, which goes with the span around that time. */
static void write_flow(struct chrome *file, const char *kind, struct cw_arrow_end end, uint64_t tid,
                       bool is_head)
{
	struct cw_json *json = &file->json;

	cw_chrome_begin_event(json, is_head ? "f" : "s", kind, pid_of(file, end.track), tid);
	cw_json_text(json, "cat", kind);
	cw_json_uint(json, "id", end.id);
	cw_json_thousandths(json, "ts", end.ns);
	if (is_head)
		cw_json_text(json, "bp", "e");
	cw_json_close(json, '}');
}

static int write_messages(struct chrome *file, const struct cw_selection *selection,
                          struct cw_error *error)
{
	struct cw_arrows arrows;
	int result = cw_arrows_find(&arrows, selection, error);

	cw_vec_each(tail, &arrows.tails.list)
		write_flow(file, "message", *tail, tid_of(file, tail->track, 0), false);
	cw_vec_each(head, &arrows.heads.list) {
		head->ns--;
		write_flow(file, "message", *head, tid_of(file, head->track, 0), true);
	}
	cw_arrows_free(&arrows);
	return result;
}

static void write_span(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane)
{
	struct chrome *file = ((struct span_writer *)visitor)->file;
	const struct cw_span_name *name = &file->trace->names.items[span->name];
	bool is_on_queue = file->trace->tracks.items[span->track].kind == CW_TRACK_QUEUE;
	uint64_t tid = tid_of(file, span->track, lane);
	struct cw_json *json = &file->json;

	cw_chrome_begin_event(json, "X", name->text, pid_of(file, span->track), tid);
	cw_json_text(json, "cat", cw_category_name(name->category));
	cw_json_thousandths(json, "ts", span->start_ns);
	cw_json_thousandths(json, "dur", span->end_ns - span->start_ns);
	if (span->annotations || span->correlation || is_on_queue)
		write_arguments(json, file->trace, span);
	cw_json_close(json, '}');
	if (span->correlation)
		write_flow(file, "launch",
		           (struct cw_arrow_end){ span->start_ns, cw_flow_id(file->trace, span),
		                                  span->track },
		           tid, file->trace->tracks.items[span->track].kind != CW_TRACK_THREAD);
}

static void write_counters(struct cw_sink *sink, struct cw_counter_value *values, size_t count)
{
	struct chrome *file = ((struct event_writer *)sink)->file;
	struct cw_json *json = &file->json;

	for (const struct cw_counter_value *at = values; at < values + count; at++) {
		const struct cw_track *track = &file->trace->tracks.items[at->track];

		/* JSON cannot say it. */
		if (!isfinite(at->value))
			continue;
		cw_chrome_begin_event(json, "C", track->name, pid_of(file, at->track),
		                      (uint32_t)pid_of(file, at->track));
		cw_json_thousandths(json, "ts", at->ns);
		cw_json_open(json, "args", '{');
		cw_json_real(json, *track->unit ? track->unit : "value", at->value);
		cw_json_close(json, '}');
		cw_json_close(json, '}');
	}
}

static void write_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct chrome *file = ((struct event_writer *)sink)->file;
	struct cw_json *json = &file->json;

	for (const struct cw_point *at = points; at < points + count; at++) {
		cw_chrome_begin_event(json, "i", file->trace->names.items[at->name].text,
		                      pid_of(file, at->track), tid_of(file, at->track, 0));
		cw_json_text(json, "cat", cw_point_kind_name(at->kind));
		cw_json_thousandths(json, "ts", at->ns);
		cw_json_text(json, "s", "t");
		cw_json_close(json, '}');
	}
}

/* A stack with inlined frames is several of Chrome's; `inlined` 0 is the innermost. */
static void frame_key(char key[32], uint32_t stack, uint32_t inlined)
{
	snprintf(key, 32, inlined ? "%u.%u" : "%u", stack, inlined);
}

static void write_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct chrome *file = ((struct event_writer *)sink)->file;
	struct cw_json *json = &file->json;
	char key[32];

	for (const struct cw_sample *at = samples; at < samples + count; at++) {
		frame_key(key, at->stack, 0);
		cw_json_open(json, NULL, '{');
		cw_json_text(json, "name", "cpu");
		cw_json_int(json, "pid", pid_of(file, at->track));
		cw_json_uint(json, "tid", tid_of(file, at->track, 0));
		cw_json_thousandths(json, "ts", at->ns);
		cw_json_text(json, "sf", key);
		cw_json_uint(json, "weight", at->weight);
		cw_json_close(json, '}');
	}
}

static void write_stack_frames(struct chrome *file, uint32_t stack)
{
	const struct cw_trace *trace = file->trace;
	const struct cw_location *location = cw_stack_location(trace, stack);
	char key[32];

	for (uint32_t i = 0; i < location->nr_frames; i++) {
		uint32_t function = trace->frames.items[location->first_frame + i].function;
		bool is_inlined = i + 1 < location->nr_frames;
		uint32_t parent = is_inlined ? stack : trace->stacks.items[stack].parent;

		frame_key(key, stack, i);
		cw_json_open(&file->json, key, '{');
		cw_json_text(&file->json, "name", trace->functions.items[function].name);
		cw_json_text(&file->json, "category", cw_function_module(trace, function));
		frame_key(key, parent, is_inlined ? i + 1 : 0);
		if (parent)
			cw_json_text(&file->json, "parent", key);
		cw_json_close(&file->json, '}');
	}
}

static void write_labels(struct chrome *file, const struct cw_selection *selection)
{
	const struct cw_trace *trace = file->trace;

	for (uint32_t id = 1; id < trace->processes.count; id++)
		if (cw_selection_has_process(selection, id))
			write_label(&file->json, "process_name", trace->processes.items[id].pid,
			            (uint32_t)trace->processes.items[id].pid,
			            cw_process_label(&trace->processes.items[id]));
	for (uint32_t id = 1; id < trace->tracks.count; id++)
		if (trace->tracks.items[id].kind == CW_TRACK_THREAD &&
		    cw_selection_has_process(selection, trace->tracks.items[id].process))
			write_label(&file->json, "thread_name", pid_of(file, id),
			            tid_of(file, id, 0), cw_track_label(trace, id, 0));
}

int cw_export_chrome(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	struct chrome file = { selection->trace, { .out = out, .break_depth = 2 } };
	struct span_writer spans = { { CW_TIMELINE_MAX_DEPTH, write_span, NULL }, &file };
	struct event_writer moments = { { .counters = write_counters, .points = write_points },
		                        &file };
	struct event_writer samples = { { .samples = write_samples }, &file };
	struct cw_json *json = &file.json;

	cw_json_open(json, NULL, '{');
	cw_json_open(json, "traceEvents", '[');
	write_labels(&file, selection);

	int result = cw_visit_spans_in_order(selection, &spans.visitor, error);

	if (!result)
		result = write_messages(&file, selection, error);
	cw_selection_read(selection, &(struct cw_sink *){ &moments.sink }, 1);
	cw_json_close(json, ']');
	cw_json_open(json, "samples", '[');
	cw_selection_read(selection, &(struct cw_sink *){ &samples.sink }, 1);
	cw_json_close(json, ']');
	cw_json_open(json, "stackFrames", '{');
	for (uint32_t stack = 1; stack < file.trace->stacks.count; stack++)
		write_stack_frames(&file, stack);
	cw_json_close(json, '}');
	cw_json_text(json, "displayTimeUnit", "ns");
	cw_json_close(json, '}');
	cw_map_free(&file.invented_tids);
	return result;
}
