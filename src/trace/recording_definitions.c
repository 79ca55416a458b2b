/* Definition entries, into the trace's tables. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "trace/recording.h"
#include "trace/recording_counts.h"
#include "trace/recording_experiments.h"

/* Ids count up without gaps, except where a chunk was lost. */
#define MAX_LOST_IDS (UINT64_C(1) << 22)
#define MAX_INLINE_DEPTH 1024u
#define MAX_BUILD_ID_BYTES 64u
/* For code that has a name but no file. */
#define JIT_MODULE "[jit]"

static bool is_next_id(const struct cw_recording_file *file, size_t count, uint64_t id)
{
	count += !count;
	return id == count || (file->is_damaged && id > count && id - count < MAX_LOST_IDS &&
	                       id < 16 * MAX_LOST_IDS);
}

static const char *read_text(struct cw_trace *trace, struct cw_cursor *in)
{
	return cw_trace_text(trace, cw_read_blob(in));
}

static bool read_run(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	cw_read_varint(in); /* the start on CLOCK_MONOTONIC */
	file->realtime_ns = cw_read_varint(in);

	uint64_t period_ns = cw_read_varint(in);

	trace->sampling.includes_blocked |= cw_read_varint(in) & 1;
	file->rank = (int32_t)(cw_read_varint(in) - 1);

	const char *command = read_text(trace, in), *host = read_text(trace, in);

	cw_read_blob(in); /* Causeway's version */
	file->job_size = cw_cursor_left(in) ? (uint32_t)cw_read_varint(in) : 0;
	file->host = host;
	if (!*trace->command) {
		trace->command = command;
		trace->host = host;
	}
	if (period_ns && trace->sampling.period_ns && period_ns != trace->sampling.period_ns)
		cw_trace_problem(trace, false,
		                 "%s was sampled at another rate than the other files", file->path);
	else if (period_ns)
		trace->sampling.period_ns = period_ns;
	return true;
}

/* A track may be described before its process is. */
static uint32_t process_id(struct cw_trace *trace, struct cw_recording_file *file, uint64_t id)
{
	if (id && !cw_map_get(&file->processes, id)) {
		cw_map_put(&file->processes, id, trace->processes.count);
		cw_vec_push(&trace->processes,
		            (struct cw_process){ .status = -1, .rank = file->rank, .command = "" });
	}
	return (uint32_t)cw_map_get(&file->processes, id);
}

static bool read_process(struct cw_trace *trace, struct cw_recording_file *file,
                         struct cw_cursor *in)
{
	uint32_t id = process_id(trace, file, cw_read_varint(in));
	struct cw_process process = { .rank = trace->processes.items[id].rank };

	process.pid = (int32_t)cw_read_varint(in);
	process.parent_pid = (int32_t)cw_read_varint(in);
	process.command = read_text(trace, in);
	process.start_ns = cw_read_varint(in);
	process.end_ns = cw_read_varint(in);
	process.cpu_ns = cw_read_varint(in);
	process.status = (int32_t)(cw_read_varint(in) - 1);
	if (id && !in->failed)
		trace->processes.items[id] = process;
	return id;
}

static bool read_rank(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	uint32_t id = process_id(trace, file, cw_read_varint(in));
	uint64_t rank = cw_read_varint(in);

	if (id && rank < INT32_MAX && !in->failed)
		trace->processes.items[id].rank = (int32_t)rank;
	return id && rank < INT32_MAX;
}

static uint32_t device_id(struct cw_trace *trace, struct cw_recording_file *file, uint64_t number)
{
	uint32_t id = cw_trace_device(trace, file->index, (uint32_t)number);

	trace->devices.items[id].rank = file->rank;
	cw_map_put(&file->devices, number + 1, id);
	return id;
}

static bool read_device(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	uint32_t id = device_id(trace, file, cw_read_varint(in));
	struct cw_device *device = &trace->devices.items[id];

	device->backend = (enum cw_gpu_backend)cw_read_varint(in);
	device->compute_units = (uint32_t)cw_read_varint(in);
	device->wave_size = (uint32_t)cw_read_varint(in);
	device->clock_mhz = (uint32_t)cw_read_varint(in);
	device->shared_bytes = (uint32_t)cw_read_varint(in);
	device->memory_bytes = cw_read_varint(in);
	device->name = read_text(trace, in);
	device->architecture = read_text(trace, in);
	device->pci_address = read_text(trace, in);
	return true;
}

static bool read_shape(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in);
	uint32_t fields[CW_SHAPE_FIELDS];
	struct cw_shape shape;

	if (!is_next_id(file, file->shapes.count, id))
		return false;
	for (size_t i = 0; i < CW_COUNT(fields); i++)
		fields[i] = (uint32_t)cw_read_varint(in);
	memcpy(&shape, fields, sizeof(shape));
	*cw_vec_at(&file->shapes, id) = cw_trace_shape(trace, &shape);
	return true;
}

static bool read_code_object(struct cw_trace *trace, struct cw_recording_file *file,
                             struct cw_cursor *in)
{
	struct cw_code_object object = { .process = process_id(trace, file, cw_read_varint(in)) };

	object.device = (uint32_t)cw_map_get(&file->devices, cw_read_varint(in));
	object.bytes = cw_read_varint(in);
	object.uri = read_text(trace, in);
	cw_vec_push(&trace->code_objects, object);
	return true;
}

static bool read_track(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in), kind = cw_read_varint(in);
	struct cw_track track = { .kind = (enum cw_track_kind)kind };

	track.process = process_id(trace, file, cw_read_varint(in));
	track.number = (uint32_t)cw_read_varint(in);
	track.device = (uint32_t)cw_read_varint(in);
	track.name = read_text(trace, in);
	track.unit = read_text(trace, in);
	track.start_ns = cw_read_varint(in);
	track.end_ns = cw_read_varint(in);
	track.cpu_ns = cw_read_varint(in);
	if (in->failed || kind >= CW_NR_TRACK_KINDS)
		return false;
	track.device = kind == CW_TRACK_QUEUE ? device_id(trace, file, track.device) : 0;
	if (!cw_map_get(&file->tracks, id))
		cw_map_put(&file->tracks, id, trace->tracks.count);
	*cw_vec_at(&trace->tracks, cw_map_get(&file->tracks, id)) = track;
	return true;
}

static bool read_name(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in), category = cw_read_varint(in);
	const char *text = read_text(trace, in);

	if (!is_next_id(file, file->names.count, id) || category >= CW_NR_CATEGORIES)
		return false;
	if (cw_cursor_left(in))
		cw_vec_push(&file->sites,
		            (struct cw_site){ (uint32_t)id, (uint32_t)cw_read_varint(in),
		                              (enum cw_category)category, text });
	*cw_vec_at(&file->names, id) =
		file->sites.count && cw_vec_last(&file->sites)->id == id
			? 0
			: cw_trace_name(trace, (enum cw_category)category, text);
	return true;
}

static bool read_module(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in);
	const char *path = read_text(trace, in);
	struct cw_cursor build_id = cw_read_blob(in);
	char hex[2 * MAX_BUILD_ID_BYTES + 1] = "";

	for (size_t i = 0; i < cw_cursor_left(&build_id) && i < MAX_BUILD_ID_BYTES; i++)
		snprintf(hex + 2 * i, 3, "%02x", build_id.at[i]);
	cw_map_put(&file->modules, id, cw_trace_module(trace, path, hex));
	return true;
}

static bool read_locations(struct cw_trace *trace, struct cw_recording_file *file,
                           struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in);

	if (!is_next_id(file, file->locations.count, id))
		return false;
	for (; cw_cursor_left(in); id++) {
		struct cw_location location = { .module = (uint32_t)cw_map_get(
							&file->modules, cw_read_varint(in)) };

		location.address = cw_read_varint(in);
		*cw_vec_at(&file->locations, id) = (uint32_t)trace->locations.count;
		cw_vec_push(&trace->locations, location);
	}
	return true;
}

static bool read_stacks(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in);

	if (!is_next_id(file, file->stacks.count, id))
		return false;
	for (; cw_cursor_left(in); id++) {
		struct cw_stack stack = { .parent = cw_recording_id(&file->stacks,
			                                            id - cw_read_varint(in)) };

		stack.location = cw_recording_id(&file->locations, cw_read_varint(in));
		stack.depth = trace->stacks.items[stack.parent].depth + 1;
		if (stack.depth > 4 * CW_MAX_STACK_FRAMES)
			return false;
		*cw_vec_at(&file->stacks, id) = (uint32_t)trace->stacks.count;
		cw_vec_push(&trace->stacks, stack);
	}
	return true;
}

static bool read_string(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	uint64_t id = cw_read_varint(in);

	if (!is_next_id(file, file->strings.count, id))
		return false;
	*cw_vec_at(&file->strings, id) = read_text(trace, in);
	return true;
}

static const char *read_string_id(const struct cw_recording_file *file, struct cw_cursor *in,
                                  const char *otherwise)
{
	uint64_t id = cw_read_varint(in);

	return id < file->strings.count && file->strings.items[id] ? file->strings.items[id]
	                                                           : otherwise;
}

static bool read_symbol(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	uint32_t id = cw_recording_id(&file->locations, cw_read_varint(in));
	struct cw_location *location = &trace->locations.items[id];

	if (id && !location->module)
		location->module = cw_trace_module(trace, JIT_MODULE, "");

	struct cw_function function = { .module = location->module,
		                        .lacks_symbol = !cw_read_varint(in) };
	uint64_t count = cw_read_varint(in);

	if (!id || !count || count > CW_MIN(MAX_INLINE_DEPTH, cw_cursor_left(in)))
		return false;
	location->first_frame = (uint32_t)trace->frames.count;
	location->nr_frames = (uint32_t)count;
	while (count--) {
		function.name = read_string_id(file, in, cw_marker_name(CW_MARKER_NONE));

		struct cw_frame frame = { .function = cw_trace_function(trace, function) };

		frame.file = read_string_id(file, in, "");
		frame.line = (uint32_t)cw_read_varint(in);
		cw_vec_push(&trace->frames, frame);
	}
	return true;
}

static bool read_fact(struct cw_trace *trace, struct cw_recording_file *file, struct cw_cursor *in)
{
	struct cw_fact fact = { process_id(trace, file, cw_read_varint(in)) };

	fact.key = read_text(trace, in);
	fact.text = read_text(trace, in);
	cw_vec_push(&trace->facts, fact);
	return true;
}

static bool read_problem(struct cw_trace *trace, struct cw_recording_file *file,
                         struct cw_cursor *in)
{
	bool events_lost = cw_read_varint(in);

	cw_trace_problem(trace, events_lost, "%s", read_text(trace, in));
	return true;
}

static bool read_totals(struct cw_trace *trace, struct cw_recording_file *file,
                        struct cw_cursor *in)
{
	file->has_totals = true;
	file->end_ns = cw_read_varint(in);
	trace->nr_dropped += cw_read_varint(in);
	trace->sampling.sources |= (uint32_t)cw_read_varint(in);
	trace->sampling.nr_signals += cw_read_varint(in);
	trace->sampling.signal_periods += cw_read_varint(in);
	trace->sampling.signal_cost_ns += cw_read_varint(in);
	return true;
}

static bool read_segments(struct cw_trace *trace, struct cw_recording_file *file,
                          struct cw_cursor *in)
{
	cw_read_varint(in); /* the first and the last, which the scan has seen to */
	cw_read_varint(in);
	file->keep_ns = cw_read_varint(in);
	return true;
}

/* The oldest comes first. */
static bool read_segment(struct cw_trace *trace, struct cw_recording_file *file,
                         struct cw_cursor *in)
{
	if (!file->has_segments)
		file->lacks_until_ns = cw_read_varint(in);
	file->has_segments = true;
	return true;
}

static bool read_progress(struct cw_trace *trace, struct cw_recording_file *file,
                          struct cw_cursor *in)
{
	file->end_ns = cw_read_varint(in);
	return true;
}

bool cw_read_definitions(struct cw_trace *trace, struct cw_recording_file *file,
                         struct cw_cursor in)
{
	static bool (*const readers[])(struct cw_trace *, struct cw_recording_file *,
	                               struct cw_cursor *) = {
		[CW_ENTRY_RUN] = read_run,
		[CW_ENTRY_PROCESS] = read_process,
		[CW_ENTRY_TRACK] = read_track,
		[CW_ENTRY_NAME] = read_name,
		[CW_ENTRY_MODULE] = read_module,
		[CW_ENTRY_LOCATIONS] = read_locations,
		[CW_ENTRY_STACKS] = read_stacks,
		[CW_ENTRY_STRING] = read_string,
		[CW_ENTRY_SYMBOL] = read_symbol,
		[CW_ENTRY_PROBLEM] = read_problem,
		[CW_ENTRY_TOTALS] = read_totals,
		[CW_ENTRY_DEVICE] = read_device,
		[CW_ENTRY_SHAPE] = read_shape,
		[CW_ENTRY_CODE_OBJECT] = read_code_object,
		[CW_ENTRY_RANK] = read_rank,
		[CW_ENTRY_FACT] = read_fact,
		[CW_ENTRY_CANDIDATES] = cw_read_candidates,
		[CW_ENTRY_EXPERIMENT] = cw_read_experiment,
		[CW_ENTRY_COUNTED_FUNCTION] = cw_read_counted_function,
		[CW_ENTRY_COUNTS] = cw_read_counts,
		[CW_ENTRY_SEGMENTS] = read_segments,
		[CW_ENTRY_SEGMENT] = read_segment,
		[CW_ENTRY_PROGRESS] = read_progress,
	};
	bool is_sound = true;

	while (cw_cursor_left(&in)) {
		uint64_t kind = cw_read_varint(&in);
		struct cw_cursor body = cw_read_blob(&in);

		if (kind < CW_COUNT(readers) && readers[kind] && !in.failed)
			is_sound &= readers[kind](trace, file, &body) && !body.failed;
	}
	/* What refers to a lost chunk is no further damage. */
	return (is_sound || file->is_damaged) && !in.failed;
}

void cw_name_bare_locations(struct cw_trace *trace)
{
	cw_vec_each(location, &trace->locations) {
		if (location->nr_frames)
			continue;

		struct cw_function function = { .module = location->module };
		char *name = NULL;

		if (location->module)
			name = cw_format(
				"%s+0x%" PRIx64,
				cw_text_basename(trace->modules.items[location->module].path),
				location->address);
		else if (location->address < CW_NR_MARKERS)
			function.marker = (enum cw_marker)location->address;
		function.name = name ? name : cw_marker_name(function.marker);
		location->first_frame = (uint32_t)trace->frames.count;
		location->nr_frames = 1;
		cw_vec_push(&trace->frames,
		            (struct cw_frame){ .function = cw_trace_function(trace, function),
		                               .file = "" });
		free(name);
	}
}
