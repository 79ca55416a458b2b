#include "analysis/thread_time.h"

#include <math.h>

#include "analysis/stack_traits.h"
#include "analysis/turns.h"
#include "base/clock.h"
#include "base/text.h"
#include "format/python_settings.h"

#define MIN_SLICE_NS (20 * CW_NS_PER_MS)
#define MAX_SLICES 512u
/* On a busy machine, one thread of several may be the only one to get a core for a while. */
#define MIN_SERIAL_NS (50 * CW_NS_PER_MS)
#define NO_SLEEP CW_NR_SLEEP_KINDS

/* One thread in one slice of time. */
struct cell {
	uint32_t group, slice, track; /* the group is the rank plus 1 */
	uint64_t run_ns, work_ns, sleep_ns[CW_NR_SLEEP_KINDS];
};

/* One thread over the whole selection. */
struct thread {
	uint64_t run_ns, sleep_ns[CW_NR_SLEEP_KINDS];
};

struct gatherer {
	struct cw_sink sink;
	const struct cw_thread_time_request *request;
	const struct cw_trace *trace;
	struct cw_thread_time *time;
	uint8_t *kinds; /* by name */
	uint64_t first_ns, slice_ns;
	CW_VEC(struct cell) cells;
	CW_VEC(struct thread) threads;      /* by track */
	struct cw_map places, serial_cells; /* both by track and slice */
};

/* The slices in a row in which one thread did all the work. */
struct phase {
	uint32_t track;
	uint64_t ns;
	cw_u32_vec slices;
};

static uint32_t slice_of(const struct gatherer *gatherer, uint64_t ns)
{
	return (uint32_t)CW_MIN(cw_excess(ns, gatherer->first_ns) / gatherer->slice_ns, MAX_SLICES);
}

static struct cell *cell_of(struct gatherer *gatherer, uint32_t track, uint32_t slice)
{
	const struct cw_trace *trace = gatherer->trace;
	uint64_t place = cw_map_get(&gatherer->places, cw_map_key(track, slice));

	if (place)
		return &gatherer->cells.items[place - 1];

	int32_t rank = trace->processes.items[trace->tracks.items[track].process].rank;

	cw_vec_push(&gatherer->cells, (struct cell){ (uint32_t)rank + 1, slice, track });
	cw_map_put(&gatherer->places, cw_map_key(track, slice), gatherer->cells.count);
	return cw_vec_last(&gatherer->cells);
}

static void add_sleep(struct gatherer *gatherer, enum cw_sleep_kind kind, uint32_t track,
                      uint32_t stack, uint64_t end_ns, uint64_t length_ns)
{
	length_ns = CW_MIN(length_ns, cw_excess(end_ns, gatherer->first_ns));
	if (!length_ns)
		return;
	gatherer->time->sleeps[kind].total_ns += length_ns;
	cw_map_add(&gatherer->time->sleeps[kind].stacks, stack, length_ns);
	cw_vec_at(&gatherer->threads, track)->sleep_ns[kind] += length_ns;
	while (length_ns) {
		uint32_t slice = slice_of(gatherer, end_ns - 1);
		uint64_t ns =
			CW_MIN(length_ns, end_ns - gatherer->first_ns - slice * gatherer->slice_ns);

		cell_of(gatherer, track, slice)->sleep_ns[kind] += ns;
		end_ns -= ns;
		length_ns -= ns;
	}
}

static bool is_listed(const struct gatherer *gatherer, const struct cw_sample *sample)
{
	struct cw_interval ignored = gatherer->request->ignored;

	return !(gatherer->request->traits[sample->stack] & CW_NOT_OWN_WORK) &&
	       (sample->ns < ignored.first || sample->ns >= ignored.last);
}

static void add_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++) {
		unsigned traits = gatherer->request->traits[sample->stack];
		uint64_t ns = sample->weight * gatherer->trace->sampling.period_ns;

		if (traits & CW_NOT_OWN_WORK)
			continue;
		/* A lock that is free takes no system call. */
		if (traits & CW_IN_LOCK && traits & CW_IN_KERNEL) {
			add_sleep(gatherer, CW_SLEEP_FOR_LOCK, sample->track, sample->stack,
			          sample->ns, ns);
			continue;
		}

		struct cell *cell =
			cell_of(gatherer, sample->track, slice_of(gatherer, sample->ns));

		cell->run_ns += ns;
		cw_vec_at(&gatherer->threads, sample->track)->run_ns += ns;
		if (!is_listed(gatherer, sample))
			continue;
		cell->work_ns += traits & CW_IN_IMPORT ? 0 : ns;
		cw_map_add(&gatherer->time->work, sample->stack, sample->weight);
	}
}

static bool is_main(const struct cw_trace *trace, const struct cw_track *track)
{
	return track->number == (uint32_t)trace->processes.items[track->process].pid;
}

static void add_notes(struct cw_sink *sink, struct cw_point *points, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;
	const struct cw_trace *trace = gatherer->trace;

	for (const struct cw_point *note = points; note < points + count; note++) {
		unsigned kind = gatherer->kinds[note->name];

		if (note->kind != CW_POINT_NOTE || kind == NO_SLEEP)
			continue;

		unsigned traits = gatherer->request->traits[note->stack];

		if (kind == CW_SLEEP_FOR_OTHER && traits & CW_IN_LOCK)
			kind = CW_SLEEP_FOR_LOCK;
		/* --trace pthread has the same waits, exactly. */
		if (kind == CW_SLEEP_FOR_LOCK && gatherer->kinds[0] == CW_SLEEP_FOR_LOCK &&
		    trace->names.items[note->name].category != CW_CATEGORY_PTHREAD)
			continue;
		if (traits & CW_NOT_OWN_WORK ||
		    (kind == CW_SLEEP_FOR_OTHER &&
		     (traits & CW_IN_JOIN || !is_main(trace, &trace->tracks.items[note->track]))))
			continue;
		add_sleep(gatherer, kind, note->track, note->stack, note->ns,
		          (uint64_t)cw_annotation_integer(note->annotations, CW_SLEEP_KEY));
	}
}

static void add_gil_spans(struct cw_sink *sink, struct cw_span *spans, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_span *span = spans; span < spans + count; span++)
		if (gatherer->kinds[span->name] == CW_SLEEP_FOR_GIL)
			add_sleep(gatherer, CW_SLEEP_FOR_GIL, span->track, 0, span->end_ns,
			          span->end_ns - span->start_ns);
}

/* Returns whether any name is a sleep's. That of name 0 says whether locks were traced. */
static bool classify_names(struct gatherer *gatherer)
{
	const struct cw_trace *trace = gatherer->trace;
	bool has_kind[NO_SLEEP + 1] = { false };
	uint32_t gil_span = 0;

	memset(gatherer->kinds, NO_SLEEP, trace->names.count);
	for (uint32_t id = 1; id < trace->names.count; id++) {
		const struct cw_span_name *name = &trace->names.items[id];

		for (unsigned kind = 0; *name->text == '[' && kind < CW_NR_SLEEP_KINDS; kind++)
			if (!strcmp(name->text, cw_sleep_names[kind]))
				gatherer->kinds[id] = (uint8_t)kind;
		if (name->category == CW_CATEGORY_PTHREAD && !strcmp(name->text, CW_GIL_WAIT_NAME))
			gil_span = id;
		else if (name->category == CW_CATEGORY_PTHREAD && strstr(name->text, "lock"))
			gatherer->kinds[0] = gatherer->kinds[id] = CW_SLEEP_FOR_LOCK;
		has_kind[gatherer->kinds[id]] = true;
	}
	if (gil_span && !has_kind[CW_SLEEP_FOR_GIL]) {
		gatherer->kinds[gil_span] = CW_SLEEP_FOR_GIL;
		gatherer->sink.spans = add_gil_spans;
	}
	return gil_span || has_kind[CW_SLEEP_FOR_LOCK] || has_kind[CW_SLEEP_FOR_GIL] ||
	       has_kind[CW_SLEEP_FOR_OTHER];
}

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	int order = CW_ORDER(cw_map_key(a->group, a->slice), cw_map_key(b->group, b->slice));

	return order ? order : CW_ORDER(a->track, b->track);
}

static void end_phase(struct gatherer *gatherer, struct phase *phase)
{
	struct cw_thread_time *time = gatherer->time;

	if (phase->ns >= MIN_SERIAL_NS) {
		time->serial_ns += phase->ns;
		cw_vec_each(slice, &phase->slices)
			cw_map_put(&gatherer->serial_cells, cw_map_key(phase->track, *slice), 1);
	}
	phase->ns = phase->slices.count = phase->track = 0;
}

/* Threads that follow one another within a slice did not run side by side. */
static uint64_t count_side_by_side(const struct gatherer *gatherer, const struct cell *cells,
                                   size_t count, uint64_t most_ns)
{
	uint64_t middle_ns =
		gatherer->first_ns + cells->slice * gatherer->slice_ns + gatherer->slice_ns / 2;
	uint64_t nr_threads = 0;

	for (const struct cell *cell = cells; cell < cells + count; cell++) {
		const struct cw_track *track = &gatherer->trace->tracks.items[cell->track];

		nr_threads += 4 * cell->run_ns >= most_ns && track->start_ns <= middle_ns &&
		              middle_ns < track->end_ns;
	}
	return nr_threads;
}

/* Were nobody kept waiting, the slice would shrink as far as the cores allow. */
static void add_costs(struct gatherer *gatherer, const struct cell *sum, uint64_t busy_ns)
{
	uint64_t kept_ns = sum->sleep_ns[CW_SLEEP_FOR_LOCK] + sum->sleep_ns[CW_SLEEP_FOR_GIL];
	double holding_ns = (double)CW_MAX(sum->run_ns, busy_ns);
	double left_ns = (double)busy_ns * holding_ns / (holding_ns + (double)kept_ns);

	if (gatherer->request->nr_cores)
		left_ns = fmax(left_ns, (double)sum->run_ns / gatherer->request->nr_cores);
	for (unsigned kind = 0; kept_ns && kind < CW_SLEEP_FOR_OTHER; kind++)
		gatherer->time->sleeps[kind].elapsed_ns +=
			(uint64_t)(fmax((double)busy_ns - left_ns, 0) *
		                   (double)sum->sleep_ns[kind] / (double)kept_ns);
	gatherer->time->sleeps[CW_SLEEP_FOR_OTHER].elapsed_ns += cw_excess(
		CW_MIN(sum->sleep_ns[CW_SLEEP_FOR_OTHER], gatherer->slice_ns), sum->run_ns);
}

static void add_slice(struct gatherer *gatherer, struct phase *phase, const struct cell *cells,
                      size_t count)
{
	struct cw_thread_time *time = gatherer->time;
	const struct cell *busiest = cells;
	struct cell sum = { 0 };
	uint64_t busy_ns = 0, all_ns = 0;

	for (const struct cell *cell = cells; cell < cells + count; cell++) {
		uint64_t ns = cell->run_ns + cell->sleep_ns[CW_SLEEP_FOR_LOCK] +
		              cell->sleep_ns[CW_SLEEP_FOR_GIL];

		busiest = cell->run_ns > busiest->run_ns ? cell : busiest;
		busy_ns = CW_MAX(busy_ns, ns);
		all_ns += ns;
		sum.run_ns += cell->run_ns;
		for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
			sum.sleep_ns[kind] += cell->sleep_ns[kind];
	}
	if (gatherer->request->nr_cores)
		busy_ns = CW_MAX(busy_ns, sum.run_ns / gatherer->request->nr_cores);
	time->busy_ns += busy_ns;
	add_costs(gatherer, &sum, busy_ns);
	if (!all_ns)
		return;

	uint64_t width = count_side_by_side(gatherer, cells, count, busiest->run_ns);
	bool is_alone = 10 * busiest->run_ns >= 9 * all_ns;

	if (width > 1 && busiest->run_ns) {
		time->parallel_ns += busiest->run_ns;
		time->width += (double)(width * busiest->run_ns);
	}
	if (!is_alone || busiest->track != phase->track)
		end_phase(gatherer, phase);
	if (is_alone) {
		phase->track = busiest->track;
		phase->ns += busiest->work_ns;
		cw_vec_push(&phase->slices, busiest->slice);
	}
}

/* Returns the number of ranks. */
static uint64_t add_slices(struct gatherer *gatherer)
{
	const struct cell *cells = gatherer->cells.items;
	struct phase phase = { 0 };
	uint64_t nr_ranks = 0;

	cw_vec_sort(&gatherer->cells, compare_cells);
	for (size_t first = 0, end = 0; first < gatherer->cells.count; first = end) {
		while (end < gatherer->cells.count && cells[end].group == cells[first].group &&
		       cells[end].slice == cells[first].slice)
			end++;
		/* What has no rank in a job is its launcher. */
		if (!cells[first].group && cw_vec_last(&gatherer->cells)->group)
			continue;
		nr_ranks += !nr_ranks || cells[first].group != cells[first - 1].group;
		add_slice(gatherer, &phase, cells + first, end - first);
	}
	end_phase(gatherer, &phase);
	cw_vec_free(&phase.slices);
	return CW_MAX(nr_ranks, 1);
}

/* An unfair lock lets its threads finish one by one, and the last would gain all of its wait. */
static void raise_costs(struct gatherer *gatherer)
{
	struct cw_thread_time *time = gatherer->time;
	uint64_t longest_ns = 0, run_ns = 0, nr_cores = gatherer->request->nr_cores;

	cw_vec_each(thread, &gatherer->threads) {
		longest_ns = CW_MAX(longest_ns, thread->sleep_ns[CW_SLEEP_FOR_LOCK]);
		run_ns += thread->run_ns;
	}
	longest_ns = CW_MIN(longest_ns, cw_excess(time->busy_ns, nr_cores ? run_ns / nr_cores : 0));
	time->sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns =
		CW_MAX(time->sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns, longest_ns);
}

/* A thread that has next to nothing to do gains nothing by not waiting, however long it waits. */
static void limit_costs(struct gatherer *gatherer)
{
	struct cw_sleep_total *sleeps = gatherer->time->sleeps;
	uint64_t unlocked_ns = 0, run_ns = 0, most_run_ns = 0;

	for (size_t id = 0; id < gatherer->threads.count; id++) {
		const struct thread *thread = &gatherer->threads.items[id];
		const struct cw_track *track = &gatherer->trace->tracks.items[id];

		for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
			sleeps[kind].nr_threads += thread->sleep_ns[kind] > 0;
		if (thread->sleep_ns[CW_SLEEP_FOR_LOCK])
			unlocked_ns += CW_MAX(
				thread->run_ns,
				cw_excess(track->end_ns,
			                  track->start_ns + thread->sleep_ns[CW_SLEEP_FOR_LOCK]));
		run_ns += thread->run_ns;
		most_run_ns = CW_MAX(most_run_ns, thread->run_ns);
	}
	sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns =
		CW_MIN(sleeps[CW_SLEEP_FOR_LOCK].elapsed_ns, unlocked_ns);
	if (run_ns)
		sleeps[CW_SLEEP_FOR_GIL].elapsed_ns =
			CW_MIN(sleeps[CW_SLEEP_FOR_GIL].elapsed_ns, run_ns - most_run_ns);
}

static void add_serial_samples(struct cw_sink *sink, struct cw_sample *samples, size_t count)
{
	struct gatherer *gatherer = (struct gatherer *)sink;

	for (const struct cw_sample *sample = samples; sample < samples + count; sample++)
		if (is_listed(gatherer, sample) &&
		    !(gatherer->request->traits[sample->stack] & CW_IN_IMPORT) &&
		    cw_map_get(&gatherer->serial_cells,
		               cw_map_key(sample->track, slice_of(gatherer, sample->ns))))
			cw_map_add(&gatherer->time->serial_stacks, sample->stack, sample->weight);
}

static void read_events(struct gatherer *gatherer)
{
	const struct cw_selection *selection = gatherer->request->profile->selection;
	struct cw_thread_time *time = gatherer->time;
	struct cw_sink *sink = &gatherer->sink;

	cw_read_in_turns(selection, sink);

	uint64_t nr_ranks = add_slices(gatherer);

	raise_costs(gatherer);
	limit_costs(gatherer);
	time->width /= (double)CW_MAX(time->parallel_ns, 1);
	time->busy_ns /= nr_ranks;
	time->parallel_ns /= nr_ranks;
	time->serial_ns /= nr_ranks;
	for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
		time->sleeps[kind].elapsed_ns /= nr_ranks;
	*sink = (struct cw_sink){ .samples = add_serial_samples };
	if (gatherer->request->finds_serial && time->serial_ns && time->parallel_ns)
		cw_read_in_turns(selection, sink);
}

/* For one thread that never slept the profile says it all, which spares reading the input again. */
static void take_from_profile(struct gatherer *gatherer)
{
	const struct cw_map *weights = &gatherer->request->profile->whole.stack_weights;
	const struct cw_map_slot *slot;

	for (size_t position = 0; (slot = cw_map_next(weights, &position));) {
		if (gatherer->request->traits[slot->key] & CW_NOT_OWN_WORK)
			continue;
		gatherer->time->busy_ns += slot->value * gatherer->trace->sampling.period_ns;
		cw_map_add(&gatherer->time->work, slot->key, slot->value);
	}
}

void cw_thread_time_compute(struct cw_thread_time *time,
                            const struct cw_thread_time_request *request)
{
	const struct cw_selection *selection = request->profile->selection;
	const struct cw_trace *trace = selection->trace;
	uint64_t extent_ns =
		cw_excess(CW_MIN(selection->time.last, trace->wall_ns), selection->time.first);
	struct gatherer gatherer = {
		.sink = { .samples = add_samples, .points = add_notes, .wants_notes = true },
		.request = request,
		.trace = trace,
		.time = time,
		.kinds = cw_alloc(trace->names.count, 1),
		.first_ns = selection->time.first,
		.slice_ns = CW_MAX(CW_MAX(MIN_SLICE_NS, 10 * trace->sampling.period_ns),
		                   extent_ns / MAX_SLICES),
	};
	size_t nr_threads = 0;

	*time = (struct cw_thread_time){ 0 };
	cw_vec_each(process, &trace->processes)
		nr_threads += process->nr_threads;
	if (classify_names(&gatherer) ||
	    (request->profile->whole.nr_samples && (nr_threads > 1 || request->ignored.last)))
		read_events(&gatherer);
	else
		take_from_profile(&gatherer);
	free(gatherer.kinds);
	cw_vec_free(&gatherer.cells);
	cw_vec_free(&gatherer.threads);
	cw_map_free(&gatherer.places);
	cw_map_free(&gatherer.serial_cells);
}

void cw_thread_time_free(struct cw_thread_time *time)
{
	cw_map_free(&time->serial_stacks);
	cw_map_free(&time->work);
	for (unsigned kind = 0; kind < CW_NR_SLEEP_KINDS; kind++)
		cw_map_free(&time->sleeps[kind].stacks);
}
