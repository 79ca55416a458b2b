/* The builder's events, and what is settled once all are in. */
#include "import/builder.h"

#include <inttypes.h>

#include "base/text.h"

#define MAX_LISTED_SKIPS 10u
#define MAX_LISTED_DOUBTS 3u
/* September 2001. A clock that shows more counts from 1970, since no machine is up that long. */
#define MIN_REALTIME_NS 1000000000000000000

__extension__ typedef __int128 wide_ns;

void cw_builder_init(struct cw_builder *builder, struct cw_trace *trace, cw_record_echo *echo)
{
	*builder = (struct cw_builder){ trace, cw_store_new(trace), echo, trace->path,
		                        .nesting = cw_nesting_new() };
	trace->is_imported = true;
}

void cw_builder_free(struct cw_builder *builder)
{
	cw_sorter_free(builder->nesting);
	cw_vec_free(&builder->times);
	cw_vec_free(&builder->descriptions);
	cw_intern_free(&builder->keys);
	for (size_t i = 0; i < CW_NR_CATEGORIES; i++) {
		cw_intern_free(&builder->names[i].texts);
		cw_vec_free(&builder->names[i].ids);
	}
	cw_vec_free(&builder->ids_by_key);
	cw_map_free(&builder->named_mains);
}

static void cover(struct cw_builder *builder, uint32_t track, uint64_t start_ns, uint64_t end_ns)
{
	struct cw_track_times *times = &builder->times.items[track];

	times->first_ns = CW_MIN(times->first_ns, start_ns);
	times->last_ns = CW_MAX(times->last_ns, end_ns);
}

void cw_builder_span(struct cw_builder *builder, const struct cw_span *span,
                     const cw_buf *annotations)
{
	const struct cw_trace *trace = builder->trace;
	uint64_t stored = annotations ? cw_store_annotations(builder->store, annotations) : 0;

	builder->nr_spans++;
	cover(builder, span->track, span->start_ns, span->end_ns);
	if (trace->tracks.items[span->track].kind == CW_TRACK_THREAD)
		cw_nesting_add(builder->nesting, span, trace->names.items[span->name].category,
		               stored);
	else
		cw_store_span(builder->store, CW_BLOCK_OPERATIONS, span, stored);
}

void cw_builder_mark(struct cw_builder *builder, uint32_t track, uint32_t name, uint64_t ns)
{
	cover(builder, track, ns, ns);
	cw_store_point(builder->store, &(struct cw_point){ ns, track, name, CW_POINT_MARK });
}

void cw_builder_value(struct cw_builder *builder, uint32_t track, uint64_t ns, double value)
{
	cover(builder, track, ns, ns);
	cw_store_counter(builder->store, &(struct cw_counter_value){ ns, value, track });
}

void cw_builder_wait(struct cw_builder *builder, const struct cw_wait *wait)
{
	cover(builder, wait->track, wait->ns, wait->ns);
	cw_store_wait(builder->store, wait);
}

void cw_builder_skip(struct cw_builder *builder, uint64_t line, const char *format, ...)
{
	va_list arguments;

	builder->trace->nr_dropped++;
	if (++builder->nr_skipped > MAX_LISTED_SKIPS)
		return;
	va_start(arguments, format);
	char *cause = cw_vformat(format, arguments);
	va_end(arguments);
	if (line)
		cw_trace_problem(builder->trace, true, "%s:%" PRIu64 ": the record is left out: %s",
		                 builder->file, line, cause);
	else
		cw_trace_problem(builder->trace, true, "%s: a record is left out: %s",
		                 builder->file, cause);
	free(cause);
}

void cw_builder_doubt(struct cw_builder *builder, uint64_t line, const char *text)
{
	if (++builder->nr_doubts <= MAX_LISTED_DOUBTS)
		cw_trace_problem(
			builder->trace, false, "%s:%" PRIu64 ": %s%s", builder->file, line, text,
			builder->nr_doubts == MAX_LISTED_DOUBTS ? " (no more of these are listed)"
								: "");
}

void cw_builder_note_cut(struct cw_builder *builder, uint64_t line)
{
	cw_trace_problem(builder->trace, true,
	                 "%s:%" PRIu64 ": the file is cut off here; what comes before was read",
	                 builder->file, line);
}

void cw_builder_end_file(struct cw_builder *builder)
{
	if (builder->nr_skipped > MAX_LISTED_SKIPS)
		cw_trace_problem(builder->trace, true, "%s: %s records in all are left out",
		                 builder->file, cw_text_count(builder->nr_skipped).text);
	builder->nr_skipped = builder->nr_doubts = 0;
}

static wide_ns find_origin(const struct cw_builder *builder)
{
	wide_ns origin_ns = 0;
	bool is_first = true;

	for (size_t id = 1; id < builder->times.count; id++) {
		const struct cw_track_times *times = &builder->times.items[id];
		wide_ns first_ns = (wide_ns)times->first_ns + times->offset_ns;

		if (times->first_ns <= times->last_ns && (is_first || first_ns < origin_ns)) {
			origin_ns = first_ns;
			is_first = false;
		}
	}
	return origin_ns;
}

static void rebase(struct cw_builder *builder)
{
	struct cw_trace *trace = builder->trace;
	wide_ns origin_ns = find_origin(builder);

	trace->origin_ns = (uint64_t)CW_MAX(origin_ns, 0);
	trace->realtime_ns = origin_ns >= MIN_REALTIME_NS ? trace->origin_ns : 0;
	for (size_t id = 1; id < trace->processes.count; id++)
		trace->processes.items[id].start_ns = UINT64_MAX;
	for (size_t id = 1; id < builder->times.count; id++) {
		const struct cw_track_times *times = &builder->times.items[id];
		struct cw_track *track = &trace->tracks.items[id];
		struct cw_process *process = &trace->processes.items[track->process];
		uint64_t shift_ns = (uint64_t)(times->offset_ns - origin_ns);

		*cw_vec_at(&builder->store->shifts_ns, id) = shift_ns;
		process->nr_threads += track->kind == CW_TRACK_THREAD;
		if (times->first_ns > times->last_ns)
			continue;
		track->start_ns = times->first_ns + shift_ns;
		track->end_ns = times->last_ns + shift_ns;
		process->start_ns = CW_MIN(process->start_ns, track->start_ns);
		process->end_ns = CW_MAX(process->end_ns, track->end_ns);
		trace->wall_ns = CW_MAX(trace->wall_ns, track->end_ns);
	}
	cw_vec_each(process, &trace->processes)
		process->start_ns = CW_MIN(process->start_ns, process->end_ns);
}

static void describe_devices(const struct cw_builder *builder)
{
	struct cw_trace *trace = builder->trace;

	cw_vec_each(description, &builder->descriptions) {
		uint64_t id = cw_map_get(&trace->device_ids,
		                         cw_map_key(description->host, description->key));
		struct cw_device *device = &trace->devices.items[id];

		description->device.rank = device->rank;
		description->device.backend = device->backend;
		if (id)
			*device = description->device;
	}
}

int cw_builder_finish(struct cw_builder *builder, struct cw_error *error)
{
	int result = cw_nesting_store(builder->nesting, builder->store, error);

	rebase(builder);
	describe_devices(builder);
	if (!*builder->trace->command)
		builder->trace->command = builder->trace->path;
	return result ? result : cw_store_seal(builder->store, error);
}
