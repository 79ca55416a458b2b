/* Perfetto's own format: tracks, slices, counters and instants. */
#include "analysis/arrows.h"
#include "analysis/ordered_spans.h"
#include "export/export.h"
#include "export/labels.h"
#include "export/perfetto_packets.h"

enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT, TRACK_COUNTER = 8 };
enum { PROCESS_PID = 1, PROCESS_COMMAND, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum { COUNTER_UNIT = 3, COUNTER_UNIT_NAME = 6 };
enum { UNIT_COUNT = 2, UNIT_BYTES };
enum {
	EVENT_CATEGORY = 3,
	EVENT_ANNOTATION,
	EVENT_TYPE = 9,
	EVENT_NAME,
	EVENT_TRACK,
	EVENT_VALUE = 44,
	EVENT_FLOW = 47,
	EVENT_ENDING_FLOW
};
enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { ANNOTATION_INTEGER = 4, ANNOTATION_REAL, ANNOTATION_TEXT, ANNOTATION_KEY = 10 };
enum { TABLE_CATEGORIES = 1, TABLE_NAMES };

struct span_writer {
	struct cw_span_visitor visitor;
	struct cw_perfetto *file;
	uint32_t track, nr_lanes; /* those described so far */
	struct cw_arrows arrows;
};

struct moment_writer {
	struct cw_sink sink;
	struct cw_perfetto *file;
};

/* Tracks come first, so that the common ones have short numbers. */
static uint64_t track_uuid(uint32_t track, uint32_t lane)
{
	return cw_map_key(lane, track);
}

static uint64_t process_uuid(uint32_t process)
{
	return cw_map_key(INT32_MAX, process);
}

/* A device's queues are gathered under it, in each process that uses it. */
static uint64_t device_uuid(const struct cw_track *queue)
{
	return cw_map_key(UINT32_MAX - queue->device, queue->process);
}

static void describe_device(struct cw_perfetto *file, const struct cw_track *queue)
{
	const struct cw_device *device = &file->trace->devices.items[queue->device];
	size_t mark = cw_perfetto_begin(file, PACKET_TRACK);
	char *label =
		cw_format("GPU %u%s%s", device->number, *device->name ? ": " : "", device->name);

	cw_proto_uint(&file->bytes, TRACK_UUID, device_uuid(queue));
	cw_proto_text(&file->bytes, TRACK_NAME, label);
	if (queue->process)
		cw_proto_uint(&file->bytes, TRACK_PARENT, process_uuid(queue->process));
	cw_perfetto_end(file, mark);
	free(label);
}

static void describe_process(struct cw_perfetto *file, uint32_t id)
{
	const struct cw_process *process = &file->trace->processes.items[id];
	size_t mark = cw_perfetto_begin(file, PACKET_TRACK);
	char *label = cw_process_label(process);
	cw_buf *out = &file->bytes;

	cw_proto_uint(out, TRACK_UUID, process_uuid(id));

	size_t inner = cw_proto_open(out, TRACK_PROCESS);

	cw_proto_uint(out, PROCESS_PID, (uint32_t)process->pid);
	cw_proto_text(out, PROCESS_COMMAND, process->command);
	cw_proto_text(out, PROCESS_NAME, label);
	cw_proto_close(out, inner);
	cw_perfetto_end(file, mark);
	free(label);
}

static void describe_unit(cw_buf *out, const char *unit)
{
	size_t mark = cw_proto_open(out, TRACK_COUNTER);

	if (!strcmp(unit, "bytes") || !strcmp(unit, "count"))
		cw_proto_uint(out, COUNTER_UNIT, *unit == 'b' ? UNIT_BYTES : UNIT_COUNT);
	else if (*unit)
		cw_proto_text(out, COUNTER_UNIT_NAME, unit);
	cw_proto_close(out, mark);
}

static void describe_track(struct cw_perfetto *file, uint32_t id, uint32_t lane)
{
	const struct cw_track *track = &file->trace->tracks.items[id];
	size_t mark = cw_perfetto_begin(file, PACKET_TRACK);
	char *label = cw_track_label(file->trace, id, lane);
	cw_buf *out = &file->bytes;

	cw_proto_uint(out, TRACK_UUID, track_uuid(id, lane));
	if (track->kind == CW_TRACK_THREAD && !lane) {
		size_t inner = cw_proto_open(out, TRACK_THREAD);

		cw_proto_uint(out, THREAD_PID,
		              (uint32_t)file->trace->processes.items[track->process].pid);
		cw_proto_uint(out, THREAD_TID, track->number);
		cw_proto_text(out, THREAD_NAME, label);
		cw_proto_close(out, inner);
	} else {
		cw_proto_text(out, TRACK_NAME, label);
		if (track->kind == CW_TRACK_THREAD)
			cw_proto_uint(out, TRACK_PARENT, track_uuid(id, 0));
		else if (track->kind == CW_TRACK_QUEUE)
			cw_proto_uint(out, TRACK_PARENT, device_uuid(track));
		else if (track->process)
			cw_proto_uint(out, TRACK_PARENT, process_uuid(track->process));
		if (track->kind == CW_TRACK_COUNTER)
			describe_unit(out, track->unit);
	}
	cw_perfetto_end(file, mark);
	free(label);
}

static void write_tables(struct cw_perfetto *file, cw_category_namer *category_name)
{
	const struct cw_trace *trace = file->trace;
	struct cw_map devices = { 0 };

	for (unsigned category = 0; category < CW_NR_CATEGORIES; category++)
		cw_perfetto_intern(file, TABLE_CATEGORIES, category + 1, category_name(category));
	for (unsigned kind = 0; kind < CW_NR_POINT_KINDS; kind++)
		cw_perfetto_intern(file, TABLE_CATEGORIES, CW_NR_CATEGORIES + kind + 1,
		                   cw_point_kind_name(kind));
	for (uint32_t id = 1; id < trace->names.count; id++)
		cw_perfetto_intern(file, TABLE_NAMES, id, trace->names.items[id].text);
	for (uint32_t id = 1; id < trace->processes.count; id++)
		if (cw_selection_has_process(file->selection, id))
			describe_process(file, id);
	for (uint32_t id = 1; id < trace->tracks.count; id++) {
		const struct cw_track *track = &trace->tracks.items[id];

		if (!cw_selection_has_process(file->selection, track->process))
			continue;
		if (track->kind == CW_TRACK_QUEUE && !cw_map_get(&devices, device_uuid(track))) {
			cw_map_put(&devices, device_uuid(track), 1);
			describe_device(file, track);
		}
		describe_track(file, id, 0);
	}
	cw_map_free(&devices);
}

static size_t begin_event(struct cw_perfetto *file, unsigned type, uint64_t uuid, uint64_t ns)
{
	size_t mark = cw_perfetto_begin_at(file, PACKET_EVENT, ns);

	cw_proto_uint(&file->bytes, EVENT_TYPE, type);
	cw_proto_uint(&file->bytes, EVENT_TRACK, uuid);
	return mark;
}

static void write_annotations(cw_buf *out, const struct cw_span *span)
{
	struct cw_annotation_view view;

	for (struct cw_cursor in = cw_annotations_of(span); cw_annotation_next(&in, &view);) {
		size_t mark = cw_proto_open(out, EVENT_ANNOTATION);

		cw_proto_string(out, ANNOTATION_KEY, view.key.at, cw_cursor_left(&view.key));
		if (view.type == CW_VALUE_INTEGER)
			cw_proto_uint(out, ANNOTATION_INTEGER, (uint64_t)view.integer);
		else if (view.type == CW_VALUE_REAL)
			cw_proto_double(out, ANNOTATION_REAL, view.real);
		else
			cw_proto_string(out, ANNOTATION_TEXT, view.text.at,
			                cw_cursor_left(&view.text));
		cw_proto_close(out, mark);
	}
}

static size_t open_annotation(cw_buf *out, const char *key)
{
	size_t mark = cw_proto_open(out, EVENT_ANNOTATION);

	cw_proto_text(out, ANNOTATION_KEY, key);
	return mark;
}

/* Left out if it is 0. */
static void annotate_number(cw_buf *out, const char *key, uint64_t value)
{
	if (value) {
		size_t mark = open_annotation(out, key);

		cw_proto_uint(out, ANNOTATION_INTEGER, value);
		cw_proto_close(out, mark);
	}
}

static void annotate_size(cw_buf *out, const char *key, const uint32_t size[3])
{
	size_t mark = open_annotation(out, key);
	char text[48];

	snprintf(text, sizeof(text), "%u x %u x %u", size[0], size[1], size[2]);
	cw_proto_text(out, ANNOTATION_TEXT, text);
	cw_proto_close(out, mark);
}

static void write_gpu_details(cw_buf *out, const struct cw_trace *trace, const struct cw_span *span)
{
	const struct cw_shape *shape = &trace->shapes.items[span->shape];

	/* A flow runs through all that have its id, in time order: the call, then its operations.
	 */
	if (span->correlation)
		cw_proto_fixed64(out, EVENT_FLOW, cw_flow_id(trace, span));
	annotate_number(out, "correlation", span->correlation);
	annotate_number(out, "bytes", span->bytes);
	if (span->bytes && span->end_ns > span->start_ns &&
	    trace->tracks.items[span->track].kind == CW_TRACK_QUEUE) {
		size_t mark = open_annotation(out, "GB_per_s");

		cw_proto_double(out, ANNOTATION_REAL,
		                (double)span->bytes / (double)(span->end_ns - span->start_ns));
		cw_proto_close(out, mark);
	}
	if (!span->shape)
		return;
	annotate_size(out, "grid", shape->grid);
	annotate_size(out, "block", shape->block);
	annotate_number(out, "registers", shape->registers);
	annotate_number(out, "shared_bytes", shape->shared_bytes);
	annotate_number(out, "scratch_bytes", shape->scratch_bytes);
}

static void begin_span(struct cw_span_visitor *visitor, const struct cw_span *span, uint32_t lane)
{
	struct span_writer *writer = (struct span_writer *)visitor;
	struct cw_perfetto *file = writer->file;

	if (span->track != writer->track)
		writer->nr_lanes = 1;
	writer->track = span->track;
	while (writer->nr_lanes <= lane)
		describe_track(file, span->track, writer->nr_lanes++);

	size_t mark = begin_event(file, TYPE_BEGIN, track_uuid(span->track, lane), span->start_ns);

	cw_proto_uint(&file->bytes, EVENT_NAME, span->name);
	cw_proto_uint(&file->bytes, EVENT_CATEGORY,
	              file->trace->names.items[span->name].category + 1);
	write_annotations(&file->bytes, span);
	write_gpu_details(&file->bytes, file->trace, span);
	if (!lane && file->trace->names.items[span->name].category == CW_CATEGORY_MPI)
		for (uint64_t id;
		     (id = cw_arrows_take(&writer->arrows.tails, span->track, span->start_ns));)
			cw_proto_fixed64(&file->bytes, EVENT_FLOW, id);
	cw_perfetto_end(file, mark);
}

static void end_span(struct cw_span_visitor *visitor, uint32_t track, uint32_t lane, uint64_t ns)
{
	struct span_writer *writer = (struct span_writer *)visitor;
	size_t mark = begin_event(writer->file, TYPE_END, track_uuid(track, lane), ns);

	/* At its end, since a receive may begin before the send. */
	for (uint64_t id; !lane && (id = cw_arrows_take(&writer->arrows.heads, track, ns));)
		cw_proto_fixed64(&writer->file->bytes, EVENT_ENDING_FLOW, id);
	cw_perfetto_end(writer->file, mark);
}

static void write_counters(struct cw_sink *sink, struct cw_counter_value *values, size_t count)
{
	struct cw_perfetto *file = ((struct moment_writer *)sink)->file;

	for (size_t i = 0; i < count; i++) {
		size_t mark = begin_event(file, TYPE_COUNTER, track_uuid(values[i].track, 0),
		                          values[i].ns);

		cw_proto_double(&file->bytes, EVENT_VALUE, values[i].value);
		cw_perfetto_end(file, mark);
	}
}

static void write_points(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct cw_perfetto *file = ((struct moment_writer *)sink)->file;

	for (size_t i = 0; i < count; i++) {
		size_t mark = begin_event(file, TYPE_INSTANT, track_uuid(points[i].track, 0),
		                          points[i].ns);

		cw_proto_uint(&file->bytes, EVENT_NAME, points[i].name);
		cw_proto_uint(&file->bytes, EVENT_CATEGORY, CW_NR_CATEGORIES + points[i].kind + 1);
		cw_perfetto_end(file, mark);
	}
}

int cw_export_perfetto_as(const struct cw_selection *selection, cw_category_namer *category_name,
                          FILE *out, struct cw_error *error)
{
	struct cw_perfetto file = { selection, selection->trace, out };
	struct span_writer spans = { { CW_TIMELINE_MAX_DEPTH, begin_span, end_span }, &file };
	struct moment_writer moments = { { .counters = write_counters, .points = write_points },
		                         &file };

	write_tables(&file, category_name);

	int result = cw_arrows_find(&spans.arrows, selection, error);

	if (!result)
		result = cw_visit_spans_in_order(selection, &spans.visitor, error);
	cw_arrows_free(&spans.arrows);
	cw_selection_read(selection, &(struct cw_sink *){ &moments.sink }, 1);
	cw_perfetto_write_samples(&file);
	fwrite(file.bytes.items, 1, file.bytes.count, out);
	cw_vec_free(&file.bytes);
	return result;
}

int cw_export_perfetto(const struct cw_selection *selection, FILE *out, struct cw_error *error)
{
	return cw_export_perfetto_as(selection, cw_category_name, out, error);
}
