#include "analysis/thread_slices.h"

#include "analysis/stack_traits.h"
#include "analysis/turns.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/python_settings.h"

#define MIN_SLICE_NS (20 * CW_NS_PER_MS)
#define MAX_SLICES 512u
#define NO_SLEEP CW_NR_SLEEP_KINDS
#define COVERED_SLEEP (NO_SLEEP + 1)

static uint32_t slice_of(const struct cw_thread_slices *slices, uint64_t ns)
{
	return (uint32_t)CW_MIN(cw_excess(ns, slices->first_ns) / slices->slice_ns, MAX_SLICES);
}

static struct cw_thread_cell *cell_of(struct cw_thread_slices *slices, uint32_t track,
                                      uint32_t slice)
{
	const struct cw_trace *trace = slices->trace;
	uint64_t place = cw_map_get(&slices->places, cw_map_key(track, slice));

	if (place)
		return &slices->cells.items[place - 1];

	int32_t rank = trace->processes.items[trace->tracks.items[track].process].rank;

	cw_vec_push(&slices->cells, (struct cw_thread_cell){ (uint32_t)rank + 1, slice, track });
	cw_map_put(&slices->places, cw_map_key(track, slice), slices->cells.count);
	return cw_vec_last(&slices->cells);
}

static void add_sleep(struct cw_thread_slices *slices, unsigned kind, uint32_t track,
                      uint32_t stack, uint64_t end_ns, uint64_t length_ns)
{
	bool is_covered = kind == COVERED_SLEEP;

	kind = is_covered ? CW_SLEEP_FOR_OTHER : kind;
	length_ns = CW_MIN(length_ns, cw_excess(end_ns, slices->first_ns));
	if (!length_ns)
		return;
	slices->time->sleeps[kind].total_ns += length_ns;
	cw_map_add(&slices->time->sleeps[kind].stacks, stack, length_ns);
	cw_vec_at(&slices->threads, track)->sleep_ns[kind] += length_ns;
	while (length_ns && !is_covered) {
		uint32_t slice = slice_of(slices, end_ns - 1);
		uint64_t ns =
			CW_MIN(length_ns, end_ns - slices->first_ns - slice * slices->slice_ns);

		cell_of(slices, track, slice)->sleep_ns[kind] += ns;
		end_ns -= ns;
		length_ns -= ns;
	}
}

static bool is_listed(const struct cw_thread_slices *slices, const struct cw_sample *sample)
{
	struct cw_interval ignored = slices->request->ignored;

	return !(slices->request->traits[sample->stack] & CW_NOT_OWN_WORK) &&
	       (sample->ns < ignored.first || sample->ns >= ignored.last);
}

static void add_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct cw_thread_slices *slices = (struct cw_thread_slices *)sink;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++) {
		unsigned traits = slices->request->traits[sample->stack];
		uint64_t ns = sample->weight * slices->trace->sampling.period_ns;

		if (traits & CW_NOT_OWN_WORK)
			continue;
		/* A lock that is free takes no system call. */
		if (traits & CW_IN_LOCK && traits & CW_IN_KERNEL) {
			add_sleep(slices, CW_SLEEP_FOR_LOCK, sample->track, sample->stack,
			          sample->ns, ns);
			continue;
		}

		struct cw_thread_cell *cell =
			cell_of(slices, sample->track, slice_of(slices, sample->ns));

		cell->run_ns += ns;
		cw_vec_at(&slices->threads, sample->track)->run_ns += ns;
		if (!is_listed(slices, sample))
			continue;
		cell->work_ns += traits & CW_IN_IMPORT ? 0 : ns;
		cw_map_add(&slices->time->work, sample->stack, sample->weight);
	}
}

static bool is_main(const struct cw_trace *trace, const struct cw_track *track)
{
	return track->number == (uint32_t)trace->processes.items[track->process].pid;
}

static void add_notes(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct cw_thread_slices *slices = (struct cw_thread_slices *)sink;
	const struct cw_trace *trace = slices->trace;

	for (const struct cw_point *note = points; note < points + count; note++) {
		unsigned kind = slices->kinds[note->name];

		if (note->kind != CW_POINT_NOTE || kind == NO_SLEEP)
			continue;

		unsigned traits = slices->request->traits[note->stack];
		bool is_other = kind == CW_SLEEP_FOR_OTHER || kind == COVERED_SLEEP;

		if (is_other && traits & CW_IN_LOCK)
			kind = CW_SLEEP_FOR_LOCK;
		/* --trace pthread has the same waits, exactly. */
		if (kind == CW_SLEEP_FOR_LOCK && slices->kinds[0] == CW_SLEEP_FOR_LOCK &&
		    trace->names.items[note->name].category != CW_CATEGORY_PTHREAD)
			continue;
		if (traits & CW_NOT_OWN_WORK ||
		    (is_other && kind != CW_SLEEP_FOR_LOCK &&
		     (traits & CW_IN_JOIN || !is_main(trace, &trace->tracks.items[note->track]))))
			continue;
		add_sleep(slices, kind, note->track, note->stack, note->ns,
		          (uint64_t)cw_annotation_integer(note->annotations, CW_SLEEP_KEY));
	}
}

static void add_gil_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct cw_thread_slices *slices = (struct cw_thread_slices *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++)
		if (slices->kinds[span->name] == CW_SLEEP_FOR_GIL)
			add_sleep(slices, CW_SLEEP_FOR_GIL, span->track, 0, span->end_ns,
			          span->end_ns - span->start_ns);
}

/* Returns whether any name is a sleep's. That of name 0 says whether locks were traced. */
static bool classify_names(struct cw_thread_slices *slices)
{
	const struct cw_trace *trace = slices->trace;
	bool has_kind[COVERED_SLEEP + 1] = { false };
	uint32_t gil_span = 0;

	memset(slices->kinds, NO_SLEEP, trace->names.count);
	for (uint32_t id = 1; id < trace->names.count; id++) {
		const struct cw_span_name *name = &trace->names.items[id];

		for (unsigned kind = 0; *name->text == '[' && kind < CW_NR_SLEEP_KINDS; kind++)
			if (!strcmp(name->text, cw_sleep_names[kind]))
				slices->kinds[id] = (uint8_t)kind;
		if (!strcmp(name->text, CW_COVERED_SLEEP_NAME))
			slices->kinds[id] = COVERED_SLEEP;
		if (name->category == CW_CATEGORY_PTHREAD && !strcmp(name->text, CW_GIL_WAIT_NAME))
			gil_span = id;
		else if (name->category == CW_CATEGORY_PTHREAD && strstr(name->text, "lock"))
			slices->kinds[0] = slices->kinds[id] = CW_SLEEP_FOR_LOCK;
		has_kind[slices->kinds[id]] = true;
	}
	if (gil_span && !has_kind[CW_SLEEP_FOR_GIL]) {
		slices->kinds[gil_span] = CW_SLEEP_FOR_GIL;
		slices->sink.spans = add_gil_spans;
	}
	return gil_span || has_kind[CW_SLEEP_FOR_LOCK] || has_kind[CW_SLEEP_FOR_GIL] ||
	       has_kind[CW_SLEEP_FOR_OTHER] || has_kind[COVERED_SLEEP];
}

static int compare_cells(const void *left, const void *right)
{
	const struct cw_thread_cell *a = left, *b = right;
	int order = CW_ORDER(cw_map_key(a->group, a->slice), cw_map_key(b->group, b->slice));

	return order ? order : CW_ORDER(a->track, b->track);
}

bool cw_thread_slices_read(struct cw_thread_slices *slices,
                           const struct cw_thread_time_request *request,
                           struct cw_thread_time *time)
{
	const struct cw_selection *selection = request->profile->selection;
	const struct cw_trace *trace = selection->trace;
	uint64_t extent_ns =
		cw_excess(CW_MIN(selection->time.last, trace->wall_ns), selection->time.first);
	size_t nr_threads = 0;

	*slices = (struct cw_thread_slices){
		.sink = { .samples = add_samples, .points = add_notes, .wants_notes = true },
		.request = request,
		.trace = trace,
		.time = time,
		.kinds = cw_alloc(trace->names.count, 1),
		.first_ns = selection->time.first,
		.slice_ns = CW_MAX(CW_MAX(MIN_SLICE_NS, 10 * trace->sampling.period_ns),
		                   extent_ns / MAX_SLICES),
	};
	cw_vec_each(process, &trace->processes)
		nr_threads += process->nr_threads;
	if (!classify_names(slices) &&
	    !(request->profile->whole.nr_samples && (nr_threads > 1 || request->ignored.last)))
		return false;
	cw_read_in_turns(selection, &slices->sink);
	cw_vec_sort(&slices->cells, compare_cells);
	return true;
}

static void add_serial_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct cw_thread_slices *slices = (struct cw_thread_slices *)sink;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++)
		if (is_listed(slices, sample) &&
		    !(slices->request->traits[sample->stack] & CW_IN_IMPORT) &&
		    cw_map_get(&slices->serial_cells,
		               cw_map_key(sample->track, slice_of(slices, sample->ns))))
			cw_map_add(&slices->time->serial_stacks, sample->stack, sample->weight);
}

void cw_thread_slices_read_serial(struct cw_thread_slices *slices)
{
	slices->sink = (struct cw_sink){ .samples = add_serial_samples };
	cw_read_in_turns(slices->request->profile->selection, &slices->sink);
}

void cw_thread_slices_free(struct cw_thread_slices *slices)
{
	free(slices->kinds);
	cw_vec_free(&slices->cells);
	cw_vec_free(&slices->threads);
	cw_map_free(&slices->places);
	cw_map_free(&slices->serial_cells);
}
