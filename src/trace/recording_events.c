/* Event entries, into batches. */
#include "base/clock.h"
#include "trace/recording_annotations.h"

/* Small enough to stay in the first-level cache. */
#define BATCH 256u
/* Times and weights beyond these cannot be real, and sums of them could overflow. */
#define MAX_NS (UINT64_C(1) << 60)
#define MAX_WEIGHT (UINT64_C(1) << 32)

struct source {
	const struct cw_trace *trace;
	const struct cw_recording_file *file;
	struct cw_sink *sink;
	struct cw_unpacker *unpacker;
};

struct open_span {
	uint64_t start_ns;
	uint32_t name;
};

typedef CW_VEC(struct open_span) open_span_vec;

struct span_columns {
	struct cw_cursor steps, times, annotations;
	uint64_t ns;
	uint32_t track, depth;
};

/* 0, and a failed cursor, unless it is a track of one of these kinds. */
static uint32_t read_track(const struct source *source, struct cw_cursor *in, unsigned kinds)
{
	uint32_t track = (uint32_t)cw_map_get(&source->file->tracks, cw_read_varint(in));

	if (!track || !(kinds >> source->trace->tracks.items[track].kind & 1))
		return (uint32_t)cw_cursor_fail(in);
	return track;
}

static uint32_t read_name(const struct source *source, struct cw_cursor *in)
{
	uint32_t name = cw_recording_id(&source->file->names, cw_read_varint(in));

	return name ? name : (uint32_t)cw_cursor_fail(in);
}

/* Item 0 stands for "no parent". */
static void read_inherited(const struct source *source, struct cw_cursor *in, uint64_t base_ns,
                           open_span_vec *open)
{
	uint64_t count = cw_read_varint(in);
	struct cw_cursor list = cw_read_blob(in);

	if (count > CW_MIN(cw_cursor_left(&list), CW_MAX_SPAN_DEPTH))
		count = cw_cursor_fail(in);
	cw_vec_at(open, count);
	for (; count; count--) {
		open->items[count].name = read_name(source, &list);
		open->items[count].start_ns = cw_excess(base_ns, cw_read_varint(&list));
	}
	if (list.failed)
		cw_cursor_fail(in);
}

/* The reader's hot loop. Takes up to BATCH steps, and returns the number of spans that ended. */
static size_t read_steps(struct span_columns *columns, const struct source *source,
                         open_span_vec *open, struct cw_span *out)
{
	const cw_u32_vec names = source->file->names;
	struct cw_cursor steps = columns->steps, times = columns->times;
	struct open_span *bottom = open->items, *top = bottom + open->count - 1;
	uint32_t track = columns->track, depth = columns->depth - 1;
	struct cw_span *next = out;
	uint64_t ns = columns->ns;

	for (size_t i = 0; i < BATCH && steps.at < steps.end; i++) {
		uint64_t step = cw_read_varint(&steps), delta = cw_read_varint(&times);

		ns += delta;
		if (cw_unlikely((ns | delta) >= MAX_NS || times.failed || steps.failed ||
		                (step < CW_STEP_ENTER && top == bottom))) {
			cw_cursor_fail(&steps);
		} else if (step >= CW_STEP_ENTER) {
			*++top = (struct open_span){ ns, cw_recording_id(&names,
				                                         step - CW_STEP_ENTER) };
			if (cw_unlikely(!top->name))
				cw_cursor_fail(&steps);
		} else {
			*next = (struct cw_span){ top->start_ns,
				                  ns,
				                  top[-1].start_ns,
				                  top->name,
				                  top[-1].name,
				                  track,
				                  depth + (uint32_t)(top - bottom),
				                  NULL };
			if (cw_unlikely(step == CW_STEP_LEAVE_ANNOTATED))
				cw_unpack_annotations(source->unpacker, (size_t)(next - out),
				                      &columns->annotations, next);
			next += step != CW_STEP_ABANDON;
			top--;
		}
	}
	columns->steps = steps;
	columns->times = times;
	columns->ns = ns;
	open->count = (size_t)(top - bottom) + 1;
	return (size_t)(next - out);
}

static void read_spans(const struct source *source, struct cw_cursor *in, enum cw_track_kind kind)
{
	struct span_columns columns = { .track = read_track(source, in, 1 << kind) };
	struct cw_span batch[BATCH];
	open_span_vec open = { 0 };

	columns.ns = (cw_read_varint(in) + source->file->offset_ns) % MAX_NS;
	columns.depth = (uint32_t)cw_read_varint(in);
	read_inherited(source, in, columns.ns, &open);
	columns.steps = cw_read_blob(in);
	columns.times = cw_read_blob(in);
	columns.annotations = cw_read_blob(in);
	while (!in->failed && cw_cursor_left(&columns.steps)) {
		cw_vec_reserve(&open, open.count + BATCH);
		source->sink->spans(source->sink, batch,
		                    read_steps(&columns, source, &open, batch));
		if (columns.steps.failed || columns.annotations.failed ||
		    open.count > CW_MAX_SPAN_DEPTH + 1)
			cw_cursor_fail(in);
	}
	cw_vec_free(&open);
}

static void read_samples(const struct source *source, struct cw_cursor *in)
{
	uint32_t track = read_track(source, in, 1 << CW_TRACK_THREAD);
	struct cw_cursor stacks = cw_read_blob(in), times = cw_read_blob(in);
	struct cw_sample batch[BATCH];
	uint64_t us = 0, gap_us = 0;

	for (bool is_first = true; !in->failed && cw_cursor_left(&stacks);) {
		size_t count = 0;

		for (; count < BATCH && cw_cursor_left(&stacks); count++, is_first = false) {
			uint64_t code = cw_read_varint(&stacks),
				 weight = code & 1 ? cw_read_varint(&stacks) : 1;

			us += gap_us += (uint64_t)cw_read_zigzag(&times);
			gap_us = is_first ? 0 : gap_us;
			batch[count] = (struct cw_sample){
				us * CW_NS_PER_US + source->file->offset_ns, weight, track,
				cw_recording_id(&source->file->stacks, code >> 1)
			};
			if (stacks.failed || times.failed || !batch[count].stack || !weight ||
			    weight > MAX_WEIGHT || us > MAX_NS / CW_NS_PER_US) {
				cw_cursor_fail(in);
				break;
			}
		}
		source->sink->samples(source->sink, batch, count);
	}
}

/* The track and time with which each event of a series begins. */
static uint32_t read_series_head(const struct source *source, struct cw_cursor *in, unsigned kinds,
                                 uint64_t *ns)
{
	uint32_t track = read_track(source, in, kinds);

	*ns += (uint64_t)cw_read_zigzag(in);
	if (*ns >= MAX_NS)
		cw_cursor_fail(in);
	return track;
}

static void read_counters(const struct source *source, struct cw_cursor *in)
{
	struct cw_counter_value batch[BATCH];

	for (uint64_t ns = source->file->offset_ns; cw_cursor_left(in);) {
		size_t count = 0;

		for (; count < BATCH && cw_cursor_left(in); count += !in->failed) {
			batch[count].track =
				read_series_head(source, in, 1 << CW_TRACK_COUNTER, &ns);
			batch[count].ns = ns;

			uint64_t code = cw_read_varint(in);

			batch[count].value =
				code ? (double)cw_unzigzag(code - 1) : cw_read_double(in);
		}
		source->sink->counters(source->sink, batch, count);
	}
}

static void read_points(const struct source *source, struct cw_cursor *in)
{
	struct cw_point batch[BATCH] = { 0 };

	for (uint64_t ns = source->file->offset_ns; cw_cursor_left(in);) {
		size_t count = 0;

		while (count < BATCH && cw_cursor_left(in)) {
			batch[count].track =
				read_series_head(source, in, 1 << CW_TRACK_THREAD, &ns);
			batch[count].ns = ns;
			batch[count].name = read_name(source, in);

			uint64_t kind = cw_read_varint(in);

			batch[count].kind = (uint32_t)kind;
			count += !in->failed && kind < CW_POINT_NOTE;
		}
		source->sink->points(source->sink, batch, count);
	}
}

static void read_notes(const struct source *source, struct cw_cursor *in)
{
	struct cw_point batch[BATCH];

	for (uint64_t ns = source->file->offset_ns; cw_cursor_left(in);) {
		size_t count = 0;

		for (; count < BATCH && cw_cursor_left(in); count += !in->failed) {
			struct cw_point *note = &batch[count];
			struct cw_span unpacked;

			note->track = read_series_head(source, in, 1 << CW_TRACK_THREAD, &ns);
			note->ns = ns;
			note->name = read_name(source, in);
			note->kind = CW_POINT_NOTE;
			note->stack = cw_recording_id(&source->file->stacks, cw_read_varint(in));
			cw_unpack_annotations(source->unpacker, count, in, &unpacked);
			note->annotations = unpacked.annotations;
		}
		source->sink->points(source->sink, batch, count);
	}
}

static void read_ranges(const struct source *source, struct cw_cursor *in)
{
	struct cw_span batch[BATCH];

	for (uint64_t ns = source->file->offset_ns; cw_cursor_left(in);) {
		size_t count = 0;

		for (; count < BATCH && cw_cursor_left(in); count += !in->failed) {
			uint32_t track = read_series_head(
				source, in, 1 << CW_TRACK_RANGES | 1 << CW_TRACK_QUEUE, &ns);

			batch[count] = (struct cw_span){ .start_ns = ns,
				                         .end_ns = ns + cw_read_varint(in) % MAX_NS,
				                         .track = track };
			batch[count].name = read_name(source, in);
			cw_unpack_annotations(source->unpacker, count, in, &batch[count]);
		}
		source->sink->spans(source->sink, batch, count);
	}
}

static void read_operations(const struct source *source, struct cw_cursor *in)
{
	struct cw_span batch[BATCH];

	for (uint64_t ns = source->file->offset_ns, correlation = 0; cw_cursor_left(in);) {
		size_t count = 0;

		for (; count < BATCH && cw_cursor_left(in); count += !in->failed) {
			struct cw_span *span = &batch[count];

			*span = (struct cw_span){ .track = read_series_head(
							  source, in, 1 << CW_TRACK_QUEUE, &ns) };
			span->correlation = correlation += (uint64_t)cw_read_zigzag(in);
			span->start_ns = ns;
			span->end_ns = ns + cw_read_varint(in) % MAX_NS;
			span->name = read_name(source, in);
			span->shape = cw_recording_id(&source->file->shapes, cw_read_varint(in));
			span->bytes = cw_read_varint(in);
			span->flags = (uint32_t)cw_read_varint(in);
		}
		source->sink->spans(source->sink, batch, count);
	}
}

static void read_waits(const struct source *source, struct cw_cursor *in)
{
	struct cw_wait batch[BATCH];

	for (uint64_t ns = source->file->offset_ns, correlation = 0; cw_cursor_left(in);) {
		size_t count = 0;

		for (; count < BATCH && cw_cursor_left(in); count += !in->failed) {
			struct cw_wait *wait = &batch[count];

			wait->track = read_series_head(
				source, in, 1 << CW_TRACK_THREAD | 1 << CW_TRACK_QUEUE, &ns);
			wait->ns = ns;
			wait->correlation = correlation += (uint64_t)cw_read_zigzag(in);
			wait->up_to = correlation + (uint64_t)cw_read_zigzag(in);
			wait->device =
				(uint32_t)cw_map_get(&source->file->devices, cw_read_varint(in));

			uint64_t queue = cw_read_varint(in);

			wait->queue =
				queue ? (uint32_t)cw_map_get(&source->file->tracks, queue) : 0;
		}
		source->sink->waits(source->sink, batch, count);
	}
}

bool cw_read_events(const struct cw_trace *trace, const struct cw_recording_file *file,
                    struct cw_cursor in, struct cw_sink *sink)
{
	struct cw_unpacker unpacker = { trace, file };
	const struct source source = { trace, file, sink, &unpacker };
	bool is_sound = true;

	while (cw_cursor_left(&in)) {
		uint64_t kind = cw_read_varint(&in);
		struct cw_cursor body = cw_read_blob(&in);

		if (kind == CW_ENTRY_SPANS && sink->spans)
			read_spans(&source, &body, CW_TRACK_THREAD);
		else if (kind == CW_ENTRY_CALLS && sink->spans)
			read_spans(&source, &body, CW_TRACK_RANGES);
		else if (kind == CW_ENTRY_SAMPLES && sink->samples)
			read_samples(&source, &body);
		else if (kind == CW_ENTRY_COUNTERS && sink->counters)
			read_counters(&source, &body);
		else if (kind == CW_ENTRY_POINTS && sink->points)
			read_points(&source, &body);
		else if (kind == CW_ENTRY_RANGES && sink->spans)
			read_ranges(&source, &body);
		else if (kind == CW_ENTRY_OPERATIONS && sink->spans)
			read_operations(&source, &body);
		else if (kind == CW_ENTRY_WAITS && sink->waits)
			read_waits(&source, &body);
		else if (kind == CW_ENTRY_NOTES && sink->points && sink->wants_notes)
			read_notes(&source, &body);
		is_sound &= !body.failed;
	}
	cw_unpacker_free(&unpacker);
	return (is_sound || file->is_damaged) && !in.failed;
}
